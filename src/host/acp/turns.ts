import { randomUUID } from 'node:crypto';
import type { StopReason } from '@agentclientprotocol/sdk';
import type { Command } from '../../protocol/command.ts';
import type { AgentEvent, EventOf, SessionView } from '../../protocol/event.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import type { Prompt } from './prompt.ts';

export const STOPPED = 'The session was stopped. Send a message to go on.';

interface Turn extends PromiseWithResolvers<StopReason> {
  /** Of its message, or of the request that runs its command. */
  id: string;
  /** It is over when the run is, or when the next prompt's turn comes. */
  hasBegun?: boolean;
  /** Present if it is known already how it will end. */
  stopReason?: StopReason;
  /** For a command: the session as it was then. */
  before?: SessionView;
}

export interface TurnsOptions {
  view(): SessionView;
  send(command: Command): void;
  say(text: string): void;
}

/** Tells when each of an editor's prompts has been answered. One run may answer several, and a parked run none yet. */
export class Turns {
  readonly #options: TurnsOptions;
  readonly #open = new Set<Turn>();

  constructor(options: TurnsOptions) {
    this.#options = options;
  }

  get isAnyOpen(): boolean {
    return this.#open.size > 0;
  }

  /** Whether a failure of the run would be the error of some prompt. */
  get reportsFailure(): boolean {
    return [...this.#open].some(({ hasBegun, stopReason }) => hasBegun && !stopReason);
  }

  has(id: string): boolean {
    return this.#find(id) !== undefined;
  }

  message(id: string, prompt: Prompt): Promise<StopReason> {
    const when = this.#mustQueue() ? 'after-run' : 'next-step';
    this.#options.send({ type: 'send', message: { id, ...prompt, when } });
    return this.#add({ id });
  }

  command(name: string, argument: string): Promise<StopReason> {
    const id = randomUUID();
    this.#options.send({ type: 'slash', name, argument, requestId: id });
    return this.#add({ id, before: this.#options.view() });
  }

  /** The turns end once the session has stopped, so that the editor has every update before it hears of that. */
  cancel(): void {
    if (!this.isAnyOpen && isIdle(this.#options.view())) return;
    this.#options.send({ type: 'interrupt' });
    for (const turn of this.#open) {
      turn.stopReason = 'cancelled';
      if (!turn.hasBegun && !turn.before) this.#options.send({ type: 'drop', id: turn.id });
    }
  }

  /** Nothing more will be heard of the session. */
  abandon(ending: StopReason | Error): void {
    for (const turn of this.#open) this.#end(turn, ending);
  }

  apply(event: AgentEvent): void {
    switch (event.type) {
      case 'rejected':
        this.#end(this.#find(event.id), new UsageError(event.reason));
        return this.#steerIfParked();
      case 'delivered':
        this.#delivered(event);
        break;
      case 'result':
        this.#commandRan(event);
        break;
      case 'run-end':
        return this.#endRun(endingOf(event));
      case 'closed':
        return this.abandon(new UserError(event.error ?? STOPPED));
      case 'snapshot':
      case 'session':
        return this.#rejoined();
      case 'status':
        break;
      default:
        return;
    }
    if (isIdle(this.#options.view())) this.#endRun('end_turn');
    else this.#steerIfParked();
  }

  #mustQueue(): boolean {
    const view = this.#options.view();
    if (isIdle(view)) return this.isAnyOpen;
    return !isFreeToAnswer(view) || this.#nextInLine() !== undefined;
  }

  #steerIfParked(): void {
    const next = this.#nextInLine();
    if (next && !next.stopReason && isFreeToAnswer(this.#options.view()))
      this.#options.send({ type: 'steer', id: next.id });
  }

  #nextInLine(): Turn | undefined {
    return [...this.#open].find(({ hasBegun }) => !hasBegun);
  }

  #delivered({ id, dropped }: EventOf<'delivered'>): void {
    const turn = this.#find(id);
    if (!turn) return;
    if (dropped) turn.stopReason ??= 'refusal';
    else for (const earlier of this.#open) if (earlier.hasBegun) this.#end(earlier, 'end_turn');
    turn.hasBegun = true;
  }

  /** A command may only say something, or post a message, or start a run. */
  #commandRan({ requestId, error }: EventOf<'result'>): void {
    const turn = this.#find(requestId);
    if (!turn?.before) return;
    if (error !== undefined) return this.#end(turn, new UsageError(error));
    const { before } = turn;
    const posted = this.#options
      .view()
      .inbox.findLast(({ id, kind }) => kind === 'user' && !before.inbox.some((each) => each.id === id));
    turn.before = undefined;
    if (posted && !this.#find(posted.id)) turn.id = posted.id;
    else if (isIdle(before)) turn.hasBegun = true;
    else this.#end(turn, 'end_turn');
  }

  /** An editor cannot show a held message, which would go out unseen with a later prompt. So it is taken back. */
  #endRun(ending: StopReason | Error): void {
    const { view, send, say } = this.#options;
    for (const turn of this.#open) {
      const held = view().inbox.find(({ id, state }) => id === turn.id && state !== 'waiting');
      if (held && !turn.hasBegun) {
        send({ type: 'drop', id: held.id });
        say(`${held.state === 'held' ? 'Not sent' : 'May not have been sent'}: ${oneLine(held.text)}`);
        this.#end(turn, ending === 'end_turn' ? 'cancelled' : ending);
      } else if (turn.hasBegun) this.#end(turn, ending);
    }
  }

  /** Whatever the last host was doing is over, unless this is the same one and still at work. */
  #rejoined(): void {
    if (!isIdle(this.#options.view())) return;
    for (const turn of this.#open) {
      if (turn.hasBegun) this.#end(turn, new UserError('The session was restarted before it had answered.'));
    }
  }

  #add(fields: Pick<Turn, 'id' | 'before'>): Promise<StopReason> {
    const turn = { ...fields, ...Promise.withResolvers<StopReason>() };
    this.#open.add(turn);
    return turn.promise;
  }

  #find(id: string): Turn | undefined {
    return [...this.#open].find((turn) => turn.id === id);
  }

  #end(turn: Turn | undefined, ending: StopReason | Error): void {
    if (!turn) return;
    this.#open.delete(turn);
    const final = turn.stopReason ?? ending;
    if (final instanceof Error) turn.reject(final);
    else turn.resolve(final);
  }
}

function isIdle({ status }: SessionView): boolean {
  return status.state === 'idle';
}

/** A model that only waits for its sub-agents or team can take a prompt, and they may work for hours. */
function isFreeToAnswer({ status }: SessionView): boolean {
  return status.state === 'parked' && !status.limitedUntil;
}

function endingOf({ outcome, error, limit }: EventOf<'run-end'>): StopReason | Error {
  if (outcome === 'done') return 'end_turn';
  if (outcome === 'interrupted') return 'cancelled';
  return limit === 'max-turns' ? 'max_turn_requests' : new UserError(error);
}
