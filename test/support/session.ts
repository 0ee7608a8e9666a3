import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { type AgentOptions, openAgent } from '../../src/cli/open-agent.ts';
import type { SessionFlags } from '../../src/cli/options.ts';
import type { UserTerminal } from '../../src/protocol/agent.ts';
import { execResume } from '../../src/session/takeover/exec-resume.ts';
import type { AgentEvent, EventOf } from '../../src/protocol/event.ts';
import type { NewMessage } from '../../src/protocol/inbox.ts';
import type { Sandbox } from './sandbox.ts';

export type TestSession = Awaited<ReturnType<typeof openSession>>;

/** A client's terminal, in which a launch starts once `ready` has resolved. */
export const terminalOf = (sandbox: Sandbox, ready = async () => {}): UserTerminal => ({
  isAttached: () => true,
  run: (launch, signal) => ready().then(() => execResume(launch, sandbox.env, signal)),
});

/** The whole engine in this process, wired as the program wires it, with the test as its client. */
export async function openSession(
  sandbox: Sandbox,
  flags: SessionFlags = {},
  more: Partial<AgentOptions> = {},
) {
  const events: AgentEvent[] = [];
  const agent = await openAgent({
    flags,
    env: sandbox.env,
    cwd: sandbox.workspace,
    emit: (event) => events.push(event),
    history: () => Promise.reject(new Error('this test has no history')),
    interactive: more.terminal !== undefined,
    ...more,
  });
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= agent.close());
  onTestFinished(close);

  const all = <Type extends AgentEvent['type']>(type: Type) =>
    events.filter((event): event is EventOf<Type> => event.type === type);

  /** Waits for an event of that type that `matches`, past or future. */
  async function seen<Type extends AgentEvent['type']>(
    type: Type,
    matches = (_: EventOf<Type>): unknown => true,
  ) {
    await expect.poll(() => all(type).some(matches), { message: `${type}: ${matches}` }).toBe(true);
    return all(type).find(matches);
  }

  return {
    events,
    all,
    seen,
    close,
    send: agent.send,
    slash: (name: string, argument = '') => agent.send({ type: 'slash', name, argument }),
    items: () => all('item').map(({ item }) => item),
    replies: () => all('reply').map(({ text }) => text),
    pending: () => all('inbox').at(-1)?.messages ?? [],
    status: () => all('status').at(-1)?.status ?? { state: 'idle' },
    /** Waits until this many runs have ended. */
    runsEnded: (count = 1) => expect.poll(() => all('run-end').length).toBe(count),

    /** Sends a message and returns its id. */
    say(text: string, rest: Partial<NewMessage> = {}) {
      const message = { id: randomUUID(), text, ...rest };
      agent.send({ type: 'send', message });
      return message.id;
    },
  };
}
