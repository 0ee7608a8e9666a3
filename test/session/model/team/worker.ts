import { mkdirSync } from 'node:fs';
import { membership } from '../../../../src/agents/team/membership.ts';
import type { Agent, EventSink } from '../../../../src/protocol/agent.ts';
import type { Command } from '../../../../src/protocol/command.ts';
import type { AgentEvent } from '../../../../src/protocol/event.ts';
import type { Item } from '../../../../src/protocol/transcript.ts';
import { Rig } from '../../rig.ts';

/** Stands in for a member's process: a real session, behind pipes that move only when the test says so. */
export class Worker {
  readonly name: string;
  /** Sees each call that the lead has answered, even if the answer never arrives. */
  readonly #onAnswer: (args: unknown, succeeded: boolean) => void;
  readonly #folder: string;
  readonly #asked = new Map<string, unknown>();
  #rig: Rig | undefined;
  #pipes: { commands: Command[]; events: AgentEvent[]; emit: EventSink } | undefined;
  #historyAtDeath: Item[] = [];

  constructor(name: string, folder: string, onAnswer: (args: unknown, succeeded: boolean) => void) {
    this.name = name;
    this.#folder = folder;
    this.#onAnswer = onAnswer;
    mkdirSync(folder);
  }

  /** Absent while it has no process. */
  get rig() {
    return this.#pipes && this.#rig;
  }

  history() {
    return this.rig?.record.items.from() ?? this.#historyAtDeath;
  }

  open(emit: EventSink): Agent {
    const pipes = (this.#pipes = { commands: [] as Command[], events: [] as AgentEvent[], emit });
    this.#rig?.restart();
    this.#rig ??= new Rig(this.#folder, {
      emit: (event) => this.#pipes?.events.push(event),
      setUp({ host, inbox }) {
        const member = membership(host, () => inbox.deliverable());
        return { features: [member], respond: member.respond };
      },
    });
    return {
      send: (command) => {
        if (command.type === 'team-response')
          this.#onAnswer(this.#asked.get(command.id), command.result.status === 'ok');
        pipes.commands.push(command);
      },
      close: async () => void (this.#pipes === pipes && this.kill()),
    };
  }

  /** Moves up to that many lines each way. Says whether more may happen without the test. */
  carry(lines = Infinity) {
    const [pipes, rig] = [this.#pipes, this.#rig];
    if (!pipes || !rig) return false;
    const [commands, events] = [pipes.commands.splice(0, lines), pipes.events.splice(0, lines)];
    for (const command of commands) rig.session.send(command);
    for (const event of events) {
      if (event.type === 'team-request') this.#asked.set(event.id, event.args);
      pipes.emit(event);
    }
    const isMidStep = rig.status.state === 'working' && rig.modelCalls.length === 0;
    return isMidStep || commands.length + events.length > 0;
  }

  /** Whatever is in the pipes is lost. */
  kill() {
    const { rig } = this;
    this.#historyAtDeath = this.history();
    this.#pipes = undefined;
    rig?.kill();
  }

  /** Dies while its lead lives on. */
  crash() {
    const emit = this.#pipes?.emit;
    this.kill();
    emit?.({ type: 'run-end', outcome: 'failed', error: 'It was killed.' });
  }
}
