import { z } from 'zod';
import { UserError } from '../../protocol/errors.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { History, TakeoverRequest } from '../../protocol/history.ts';
import { resolveSession } from '../../protocol/session-ref.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { titled } from '../../tools/title.ts';
import type { TakeoverContext } from './takeover.ts';

export type TakeoverOptions = Omit<TakeoverContext, 'history'> & { history(): Promise<History> };

export interface TakeoverFeature extends Feature {
  takeOver(request: TakeoverRequest): Promise<void>;
}

/** `/takeover`, `session_takeover` and the finder's requests. Their code is loaded at the first use. */
export function takeoverFeature(options: TakeoverOptions): TakeoverFeature {
  let busy = false;

  /** A second Enter in the finder must not put two programs on one terminal. */
  async function alone<Result>(
    act: (code: typeof import('./takeover.ts'), context: TakeoverContext) => Promise<Result>,
  ): Promise<Result> {
    if (busy) throw new UserError('Another takeover is under way. Finish that one first.');
    busy = true;
    try {
      const [code, history] = await Promise.all([import('./takeover.ts'), options.history()]);
      return await act(code, { ...options, history });
    } finally {
      busy = false;
    }
  }

  const takeOver = (request: TakeoverRequest): Promise<void> =>
    alone((code, context) => code.takeOverForUser(request, context));

  const tool = defineTool({
    name: 'session_takeover',
    description: 'Open a past session in its own agent for the user, if they ask. Returns what they added.',
    schema: z.object({
      agent: z.string(),
      session_id: z.string(),
      workspace: z.string().optional(),
      where: z.enum(['in_app', 'terminal']).optional().describe('terminal: a new pane'),
    }),
    effect: 'internal',
    run: ({ session_id: id, ...rest }, { signal }) =>
      alone((code, context) => code.takeOverForModel({ id, ...rest }, context, signal)),
    title: ({ agent, session_id: id }, result) => titled(`${agent}:${id.slice(0, 13)}`, result?.summary),
  });

  return {
    takeOver,
    tools: () => [tool],
    commands: () => [
      {
        name: 'takeover',
        summary: 'Resume any agent’s session here',
        argument: '[agent:id]',
        async run(name) {
          const { agent, id } = await resolveSession(await options.history(), name);
          await takeOver({ agent, id });
        },
      },
    ],
  };
}
