import { lazyHistory } from '../lazy-history.ts';
import type { SessionFlags } from '../options.ts';

export async function interactive(
  prompt: string,
  { draft, ...flags }: SessionFlags & { draft?: string },
): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    return (await import('./run.ts')).run(
      prompt,
      flags,
      'There is no terminal to draw on, and no prompt to run.',
    );
  }
  const { runTui } = await import('../../tui/run.tsx');
  const history = lazyHistory();
  try {
    return await runTui({
      prompt: prompt || undefined,
      draft,
      findsSession: flags.resume === true,
      openHistory: history.open,
      async installedAgents() {
        const { installedAgents } = await import('../../config/installed.ts');
        return installedAgents(process.env);
      },
      async openAgent(emit, terminal) {
        const { openAgent } = await import('../open-agent.ts');
        return openAgent({
          flags,
          env: process.env,
          cwd: process.cwd(),
          emit,
          terminal,
          history: history.open,
        });
      },
    });
  } finally {
    await history.close();
  }
}
