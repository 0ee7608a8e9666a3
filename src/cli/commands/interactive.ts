import { lazyHistory } from '../lazy-history.ts';
import type { SessionFlags } from '../options.ts';

export async function interactive(
  prompt: string,
  { draft, ...flags }: SessionFlags & { draft?: string },
): Promise<number> {
  const obstacle = whyNoInterface();
  if (obstacle)
    return (await import('./run.ts')).run(prompt, flags, `${obstacle}, and there is no prompt to run.`);
  const { runTui } = await import('../../tui/run.tsx');
  const history = lazyHistory();
  try {
    return await runTui({
      prompt: prompt || undefined,
      draft,
      env: process.env,
      findsSession: flags.resume === true,
      openHistory: history.open,
      openServices: async () =>
        (await import('../composer/services.ts')).openServices(process.env, process.cwd()),
      installedAgents: async () =>
        (await import('../../session/takeover/launchable.ts')).launchableAgents(process.env),
      notificationMode: async () =>
        (await import('../../config/notifications.ts')).notificationMode(process.env),
      runLaunch: async (launch, signal) =>
        (await import('../../session/takeover/exec-resume.ts')).execResume(launch, process.env, signal),
      target: { flags: { ...flags, resume: flags.resume === true ? undefined : flags.resume } },
      openSessions: async () => (await import('../../host/sessions.ts')).liveSessions(process.env),
    });
  } finally {
    await history.close();
  }
}

function whyNoInterface(): string | undefined {
  if (!process.stdin.isTTY) return 'The input is not a terminal';
  if (!process.stdout.isTTY) return 'The output is not a terminal';
  return process.env.TERM === 'dumb' ? 'With TERM=dumb the interface cannot be drawn' : undefined;
}
