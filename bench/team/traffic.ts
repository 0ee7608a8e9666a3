import { randomInt } from 'node:crypto';
import { LEAD } from '../../src/protocol/team.ts';
import type { ModelRequest, Reply } from '../../test/support/model-server.ts';
import { call, lastText } from '../../test/support/script.ts';
import { pick } from '../soak/script.ts';

export const WORKERS = ['ant', 'bee', 'cat', 'dog', 'eel', 'fox', 'gnu'];
const MOST_IN_A_STEP = 12;

/** A numbered message's body. Numbers rise, and none is used twice, even after a kill. */
export const STAMP = /\[(\w+) to (\w+) no (\d+)\]/g;

/** The model's side of the benchmark, for the lead and every worker. */
export class Traffic {
  /** How many more messages the team is to send of its own accord. */
  budget = 0;
  /** From the model's reply that sent the latest ping to the request in which its recipient showed it. */
  pingMs = NaN;
  #ping: { to: string; body: string; sentAt: number } | undefined;
  #order: (() => Reply) | undefined;
  #count = 0;

  get obeyed(): boolean {
    return !this.#order && !this.#ping;
  }

  /** Decides the lead's next reply. */
  order(reply: () => Reply): void {
    this.#order = reply;
  }

  ping(to: string): Reply {
    const body = this.#stamp(LEAD, to);
    this.#ping = { to, body, sentAt: performance.now() };
    return call('team_send_message', { to, body });
  }

  reply(request: ModelRequest): Reply {
    if (request.tools.length === 0) return { text: 'A summary: mail was exchanged.' };
    const name = /You are (\w+), a member/.exec(request.system)?.[1] ?? LEAD;
    const last = lastText(request);
    if (this.#ping?.to === name && last.includes(this.#ping.body)) {
      this.pingMs = performance.now() - this.#ping.sentAt;
      this.#ping = undefined;
    }
    const order = name === LEAD && this.#order;
    if (order) {
      this.#order = undefined;
      return order();
    }
    if (this.budget > 0 && randomInt(4) > 0) return this.#chatter(name);
    const owesReport = name !== LEAD && /Reminder:|from="lead"/.test(last);
    return owesReport ? call('team_send_message', { to: LEAD, body: 'Done.' }) : { text: 'Waiting.' };
  }

  /** A few messages, and at times a pull, so that mail arrives in both ways. */
  #chatter(name: string): Reply {
    const others = [LEAD, ...WORKERS].filter((each) => each !== name);
    const length = Math.min(this.budget, randomInt(1, MOST_IN_A_STEP + 1));
    this.budget -= length;
    const sends = Array.from({ length }, () => pick(others)).map((to) => ({
      name: 'team_send_message',
      args: { to, body: this.#stamp(name, to) },
    }));
    return { calls: randomInt(3) === 0 ? [...sends, { name: 'team_read_messages', args: {} }] : sends };
  }

  #stamp(from: string, to: string): string {
    return `[${from} to ${to} no ${++this.#count}]`;
  }
}
