import { randomUUID } from 'node:crypto';
import type { AgentEvent } from '../../src/protocol/event.ts';
import type { TeamSnapshot } from '../../src/protocol/team.ts';
import type { TempHome } from '../../test/support/temp-home.ts';
import { RpcProcess } from '../rpc-process.ts';
import { descendantsOf } from '../soak/processes.ts';

const PATIENCE_MS = 60_000;

/** The built program leading a team. */
export class Lead extends RpcProcess {
  team: TeamSnapshot | undefined;
  #idle = false;

  constructor(temp: TempHome) {
    super(temp, [], PATIENCE_MS);
  }

  get pid(): number {
    return this.process.pid ?? NaN;
  }

  get atRest(): boolean {
    return (
      this.#idle && !!this.team?.members.every(({ state }) => state !== 'working' && state !== 'starting')
    );
  }

  workerPids(): number[] {
    return descendantsOf(this.pid)
      .filter(({ name }) => /^(node|baton|MainThread)/.test(name))
      .map(({ pid }) => pid);
  }

  say(text: string): void {
    this.#idle = false;
    this.send({ type: 'send', message: { id: randomUUID(), text } });
  }

  async close(): Promise<void> {
    this.process.stdin.end();
    await this.ended;
  }

  protected get state(): unknown {
    return this.team?.members;
  }

  protected hear(line: string): void {
    const event = JSON.parse(line) as AgentEvent;
    if (event.type === 'status') this.#idle = event.status.state === 'idle';
    if (event.type === 'team') this.team = event.team;
    if (event.type === 'item' && event.item.type === 'info' && event.item.level === 'error')
      console.error(event.item.text);
  }
}
