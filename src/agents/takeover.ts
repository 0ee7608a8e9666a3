import { once } from 'node:events';
import { z } from 'zod';
import type { ChildSessions, Where } from '../protocol/child-sessions.ts';
import { UserError } from '../system/errors.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { Tool } from '../protocol/tool.ts';
import { defineTool } from '../tools/define-tool.ts';
import { titled } from '../tools/title.ts';
import type { Child, TakeoverResult } from './child.ts';
import type { Supervisor } from './supervisor.ts';
import { consentsToTakeover, OPENS } from './takeover-consent.ts';

/** Hands a child to the user, at their request or the model's. */
export class Takeovers {
  readonly tool: Tool;
  readonly #host: SessionHost;
  readonly #supervisor: Supervisor;
  readonly #sessions: ChildSessions;

  constructor(host: SessionHost, supervisor: Supervisor, sessions: ChildSessions) {
    this.#host = host;
    this.#supervisor = supervisor;
    this.#sessions = sessions;
    this.tool = defineTool({
      name: 'agent_takeover',
      description: "Open a sub-agent's own interface for the user, if they ask. Returns what they added.",
      schema: z.object({
        handle: z.string(),
        where: z.enum(['in_app', 'terminal']).optional().describe('terminal: a new pane'),
      }),
      effect: 'internal',
      run: ({ handle, where = 'in_app' }, { signal }) => this.#forModel(handle, where, signal),
      title: ({ handle }, result) => titled(handle, result?.summary),
    });
  }

  async forUser(handle: string, where: Where): Promise<void> {
    const begin = await this.#prepare(this.#supervisor.named(handle), where);
    const { back } = begin();
    if (where === 'terminal') return;
    // No step starts until the user is back. Given up on abort, or a baton that is told to end would wait.
    await this.#host
      .exclusively('taking over', (signal) => Promise.race([back, once(signal, 'abort')]))
      .catch(() => {});
  }

  async #forModel(
    handle: string,
    where: Where,
    signal: AbortSignal,
  ): Promise<{ output: string; summary: string; consumes?: string[] }> {
    const child = this.#supervisor.named(handle);
    const begin = await this.#prepare(child, where);
    const body = `It stops working, and its own interface ${OPENS[where]}.`;
    if (!(await consentsToTakeover(this.#host, { name: child.handle, body }, signal))) {
      return { output: 'The user did not take it over. Do not ask again.', summary: 'declined' };
    }
    const { opened, back } = begin();
    const outcome = await (where === 'terminal' ? Promise.race([opened, back]) : back);
    if (typeof outcome !== 'string') {
      const { text: output, noticeId } = outcome;
      return { output, summary: 'the user is back', consumes: noticeId ? [noticeId] : [] };
    }
    const output = `${child.handle} is open in ${outcome}. Messages wait, and you will be told what the user added.`;
    return { output, summary: 'opened' };
  }

  async #prepare(
    child: Child,
    where: Where,
  ): Promise<() => { opened: Promise<string>; back: Promise<TakeoverResult> }> {
    if (child.remote) {
      throw new UserError(`${child.handle} works on another machine, and can be taken over only there.`);
    }
    const open = await this.#sessions.prepareTakeover(child.ref, where);
    return () => {
      const opened = Promise.withResolvers<string>();
      const onOpened = (place: string): void => {
        this.#host.work.update(child.handle, { activity: `taken over in ${place}` });
        if (where === 'terminal')
          this.#host.tell(`Opened ${child.handle} in ${place}. Quit it to hand it back.`);
        opened.resolve(place);
      };
      return { opened: opened.promise, back: child.takeOver((signal) => open(onOpened, signal)) };
    };
  }
}
