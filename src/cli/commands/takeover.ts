import { constants } from 'node:os';
import { locatePaths, type Paths } from '../../config/paths.ts';
import { openHistory } from '../../index/history.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import type { History } from '../../protocol/history.ts';
import { parseSessionRef, resolveSession } from '../../index/session-ref.ts';
import { inertJson } from '../../system/text.ts';
import { type PreparedLaunch, removeBriefFolder } from '../../session/takeover/brief-folder.ts';
import { execResume } from '../../session/takeover/exec-resume.ts';
import { openInNewTerminal } from '../../session/takeover/new-terminal.ts';
import { findObstacle, type Obstacle, type Remedy } from '../../session/takeover/obstacles.ts';
import type { Start } from '../../session/takeover/plan.ts';
import { manualLaunch, planFromIndex, prepareLaunch } from '../../session/takeover/prepare.ts';
import { FINDING, watched } from '../../session/takeover/progress.ts';
import { Store } from '../../store/store.ts';
import { EXIT } from '../options.ts';
import { showStatus } from '../stderr.ts';

export interface TakeoverFlags {
  with?: string;
  terminal?: boolean;
  workspace?: string;
  fork?: boolean;
  force?: boolean;
  print?: boolean;
}

const REMEDIES: Record<Remedy, string> = {
  fork: 'Add --fork to go on in a copy.',
  baton: 'Add --with baton to continue it in baton.',
  folder: 'Add --workspace <folder> to go on in another.',
  anyway: 'Add --force to resume it anyway.',
};

/** Resolves to the agent's own exit code. */
export async function takeover(name: string, flags: TakeoverFlags): Promise<number> {
  const { env } = process;
  const launch = await launchFor(name, flags, locatePaths(env));
  if (flags.print) {
    process.stdout.write(`${inertJson(launch, 2)}\n`);
    return EXIT.done;
  }
  if (flags.terminal) {
    process.stderr.write(`Opened it in ${(await openInNewTerminal(launch, env)).place}.\n`);
    return EXIT.done;
  }
  const { exitCode, signal } = await execResume(launch, env).finally(() =>
    removeBriefFolder(launch.briefFolder),
  );
  return exitCode ?? 128 + (signal ? constants.signals[signal as NodeJS.Signals] : 0);
}

async function launchFor(name: string, flags: TakeoverFlags, paths: Paths): Promise<PreparedLaunch> {
  const history = openHistory(paths, process.env);
  let store: Store | undefined;
  try {
    showProgress(FINDING);
    const plan = await checkedPlan(name, flags, history, paths);
    // A hand-off writes a copy or a brief, and printing must change nothing.
    if (flags.print && plan.mode === 'hand-off') return manualLaunch(plan);
    return await prepareLaunch(plan, {
      history: watched(history, showProgress),
      paths,
      env: process.env,
      store: () => (store ??= new Store(paths.sessionsDb)),
      contextWindow: () => contextWindowIn(plan.cwd, paths),
    });
  } finally {
    showProgress('');
    store?.close();
    await history.close();
  }
}

async function checkedPlan(
  name: string,
  flags: TakeoverFlags,
  history: History,
  paths: Paths,
): Promise<Start> {
  const ref = parseSessionRef(name);
  const { agent, id } = ref.agent ? { ...ref, agent: ref.agent } : await resolveSession(history, ref);
  const request = { agent, id, with: flags.with, workspace: flags.workspace, fork: flags.fork };
  const plan = await planFromIndex(request, history, process.cwd());
  const obstacle = await findObstacle(plan, { paths, env: process.env });
  if ('message' in plan) {
    throw new (plan.type === 'unknown-agent' ? UsageError : UserError)(
      withRemedies(obstacle ?? { ...plan, remedies: [] }),
    );
  }
  if (!obstacle || (flags.force && obstacle.remedies.includes('anyway'))) return plan;
  if (!flags.print) throw new UserError(withRemedies(obstacle));
  showProgress('');
  process.stderr.write(`${obstacle.message}\n`);
  return plan;
}

function showProgress(doing: string): void {
  showStatus(doing && `${doing.charAt(0).toUpperCase()}${doing.slice(1)} (Ctrl+C to stop)`);
}

function withRemedies({ message, remedies }: Obstacle): string {
  return [message, ...remedies.map((remedy) => REMEDIES[remedy])].join('\n');
}

async function contextWindowIn(workspace: string, paths: Paths): Promise<number | undefined> {
  const { env } = process;
  const [{ openSettings }, { createModel }] = await Promise.all([
    import('../../config/live-settings.ts'),
    import('../../model/model.ts'),
  ]);
  const { endpoint } = (await openSettings({ flags: {}, env, paths, workspace })).settings;
  return endpoint && createModel(endpoint, env).contextWindow();
}
