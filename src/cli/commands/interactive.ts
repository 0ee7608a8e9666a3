import { UsageError } from '../../system/errors.ts';
import { parseSlash } from '../../system/slash-syntax.ts';
import { tuneV8ForWaiting } from '../../system/v8-flags.ts';
import { lazyHistory } from '../lazy-history.ts';
import { type SessionFlags, targetNamed } from '../options.ts';

const START_UP_MS = 2500;

interface InteractiveOptions extends SessionFlags {
  draft?: string;
  image?: string[];
  /** Start in the dashboard, with no session. */
  dashboard?: boolean;
  /** Asked for as `baton attach`, which has no headless form. */
  attaches?: boolean;
}

export async function interactive(
  prompt: string,
  { draft, image, dashboard, attaches, ...flags }: InteractiveOptions,
): Promise<number> {
  const obstacle = whyNoInterface();
  if (obstacle && attaches)
    throw new UsageError(`${obstacle}. Use \`baton ps\` and \`baton session\` instead.`);
  if (obstacle)
    return (await import('./run.ts')).run(
      prompt,
      { ...flags, image },
      `${obstacle}, and there is no prompt to run.`,
    );
  const attachments =
    image && new (await import('../composer/attachments.ts')).Attachments(process.env, process.cwd());
  const labels = (await attachments?.fromFlags(image ?? [])) ?? [];
  if (labels.length > 0 && parseSlash(prompt))
    throw new UsageError('--image goes with a message, not a command.');
  // Not at once: Node cannot use its own cached code under other flags, and the first frame would wait for that.
  setTimeout(tuneV8ForWaiting, START_UP_MS).unref();
  const { runTui } = await import('../../tui/run.tsx');
  const named = typeof flags.resume === 'string' ? targetNamed(flags.resume) : undefined;
  const history = lazyHistory();
  try {
    return await runTui({
      prompt: prompt ? [prompt, ...labels].join(' ') : undefined,
      // Without a prompt, the images wait in the composer for one.
      draft: prompt ? draft : [...labels, draft ?? ''].join(' '),
      env: process.env,
      findsSession: flags.resume === true,
      startsInDashboard: dashboard,
      answeringAgents,
      openHistory: history.open,
      openServices: async () =>
        (await import('../composer/services.ts')).openServices(process.env, process.cwd(), attachments),
      installedAgents: async () =>
        (await import('../../session/takeover/launchable.ts')).launchableAgents(process.env),
      notificationMode: async () =>
        (await import('../../config/notifications.ts')).notificationMode(process.env),
      runLaunch: async (launch, signal) =>
        (await import('../../session/takeover/exec-resume.ts')).execResume(launch, process.env, signal),
      target: { ...named, flags: { ...flags, resume: named?.flags.resume }, continuesRun: attaches },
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
