import type { SessionTarget } from '../../protocol/target.ts';
import { UsageError } from '../../system/errors.ts';
import { lazyHistory } from '../lazy-history.ts';
import type { SessionFlags } from '../options.ts';

interface InteractiveOptions extends SessionFlags, Pick<SessionTarget, 'machine' | 'onlyIfLive'> {
  draft?: string;
  /** Start in the dashboard, with no session. */
  dashboard?: boolean;
}

export async function interactive(
  prompt: string,
  { draft, dashboard, machine, onlyIfLive, ...flags }: InteractiveOptions,
): Promise<number> {
  const obstacle = whyNoInterface();
  if (obstacle && (dashboard || onlyIfLive))
    throw new UsageError(`${obstacle}. Use \`baton ps\` and \`baton session\` instead.`);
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
      // An empty id names no session, and would match any.
      startsInDashboard: dashboard ?? flags.resume === '',
      answeringAgents,
      openHistory: history.open,
      openServices: async () =>
        (await import('../composer/services.ts')).openServices(process.env, process.cwd()),
      installedAgents: async () =>
        (await import('../../session/takeover/launchable.ts')).launchableAgents(process.env),
      notificationMode: async () =>
        (await import('../../config/notifications.ts')).notificationMode(process.env),
      runLaunch: async (launch, signal) =>
        (await import('../../session/takeover/exec-resume.ts')).execResume(launch, process.env, signal),
      target: {
        flags: { ...flags, resume: flags.resume === true ? undefined : flags.resume || undefined },
        machine,
        onlyIfLive,
      },
      openSessions: async () => (await import('../../host/sessions.ts')).liveSessions(process.env),
    });
  } finally {
    await history.close();
  }
}

async function answeringAgents(): Promise<string[]> {
  const { DRIVABLE_AGENTS } = await import('../../registry/agents.ts');
  const { isOnPath } = await import('../../system/program.ts');
  const found = await Promise.all(DRIVABLE_AGENTS.map(({ command }) => isOnPath(command, process.env)));
  return ['baton', ...DRIVABLE_AGENTS.filter((_, at) => found[at]).map(({ name }) => name)];
}

function whyNoInterface(): string | undefined {
  if (!process.stdin.isTTY) return 'The input is not a terminal';
  if (!process.stdout.isTTY) return 'The output is not a terminal';
  return process.env.TERM === 'dumb' ? 'With TERM=dumb the interface cannot be drawn' : undefined;
}
