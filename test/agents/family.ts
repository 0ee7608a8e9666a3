import { join } from 'node:path';
import { expect } from 'vitest';
import type { SessionFlags } from '../../src/cli/options.ts';
import type { Script } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { firstText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

export const never = () => new Promise<never>(() => {});
export const spawns = (...calls: object[]) => ({
  calls: calls.map((args) => ({ name: 'agent_spawn', args })),
});

/** A parent in this process, with real children. Each script is keyed by its agent's first message; the parent's is `go`. */
export async function family(scripts: Record<string, Script>) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel((request) => scripts[firstText(request)](request));
  return {
    sandbox,
    requestsOf: (task: string) => model.requests.filter((request) => firstText(request) === task),
    configure: (path: string, text: string) => sandbox.write(join(sandbox.home, '.config/baton', path), text),

    async start(flags: SessionFlags = { yolo: true }, text = 'go', more = {}) {
      const session = await openSession(sandbox, flags, more);
      session.say(text);
      const states = () =>
        Object.fromEntries(
          session
            .all('work')
            .at(-1)
            .work.map(({ id, state }) => [id, state]),
        );
      return {
        ...session,
        results: () => session.items().filter((item) => item.type === 'tool'),
        notices: () => session.items().filter((item) => item.type === 'notice'),
        reaches: (expected: object) => expect.poll(states).toMatchObject(expected),
      };
    },
  };
}
