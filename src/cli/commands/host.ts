import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths, type Paths } from '../../config/paths.ts';
import { FIRST_CLIENT_FD } from '../../host/dial.ts';
import { ClientHub } from '../../host/hub.ts';
import { Lifetime } from '../../host/lifetime.ts';
import { Registry } from '../../host/registry.ts';
import { SessionServer } from '../../host/server.ts';
import { Upgrade } from '../../host/upgrade.ts';
import type { Agent } from '../../protocol/agent.ts';
import { type SessionTarget, sessionTargetSchema } from '../../protocol/target.ts';
import { SessionBusyError, Store } from '../../store/store.ts';
import { messageOf, UsageError } from '../../system/errors.ts';
import { splitLines } from '../../system/lines.ts';
import { holdOwnFiles } from '../../system/program.ts';
import { earlierHeader } from '../chosen-record.ts';
import { lazyHistory } from '../lazy-history.ts';
import { openAgent } from '../open-agent.ts';
import { EXIT } from '../options.ts';
import { runFlags } from '../../protocol/run-flags.ts';

/** How long the clients have to reach a new host, before it may find itself alone and end. */
const HAND_OVER_MS = 2000;

/** The process in which a session outlives its terminal. The client that started it sends a target as the first line. */
export async function host(): Promise<number> {
  const { env } = process;
  // Its own commands end with it, as with any baton.
  delete env.BATON_KEEP;
  // Once the first client has gone, nobody reads it.
  process.stderr.on('error', () => {});
  // Past a file size limit the write should fail, as on a full disk.
  process.on('SIGXFSZ', () => {});
  const first = new Socket({ fd: FIRST_CLIENT_FD });
  const lines = splitLines(first);
  const target = sessionTargetSchema.parse(JSON.parse((await lines.next()).value ?? ''));
  const paths = locatePaths(env);
  const hub = new ClientHub();
  const lifetime = new Lifetime(hub, () => stopsOnHangUp(paths, hub.view.info?.workspace));
  const server = new SessionServer(hub, paths, env, (how, hello) => lifetime.clientLeft(how, hello));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => lifetime.end('stopped'));
  const upgrade = new Upgrade(hub);
  void upgrade.ready.then(() => lifetime.end('restart'));
  const history = lazyHistory();

  let agent: Agent;
  try {
    server.admit(first, lines);
    await server.listen();
    refuseIfLive(target, paths);
    const { flags, workspace, greeting, unattended, continuesRun } = target;
    const { emit, clients } = hub;
    agent = await openAgent({
      flags,
      workspace,
      greeting,
      continuesRun,
      env,
      cwd: process.cwd(),
      emit,
      terminal: upgrade.terminal,
      clients,
      interactive: !unattended,
      history: history.open,
    });
  } catch (error) {
    const live = error instanceof SessionBusyError && new Registry(paths).find(error.sessionId);
    // The live session refuses these limits and rules. Dropping them here would make it seem that they hold.
    const { maxCost, maxTurns } = target.flags;
    if (live)
      hub.emit({
        type: 'switch',
        target: { ...target, flags: { resume: live.id, maxCost, maxTurns, ...runFlags(target.flags) } },
      });
    const reason = error instanceof SessionBusyError ? 'busy' : 'failed';
    await server.close(
      live ? { reason: 'left' } : { reason, error: messageOf(error), isUsage: error instanceof UsageError },
    );
    return EXIT.done;
  }

  hub.serve(agent);
  lifetime.begin();
  setImmediate(holdOwnFiles);
  const reason = await lifetime.ended;
  server.withdraw();
  hub.abandonLaunches();
  await agent.close();
  await history.close();
  // If that fails, the clients start a host themselves, and hear why it does not open.
  const successor = reason === 'restart' && (await upgrade.startSuccessor(target, env).catch(() => false));
  await server.close({ reason });
  if (successor) await sleep(HAND_OVER_MS);
  return EXIT.done;
}

/** Only the store knows what `--continue` means. Finding out by trying its lock would take half a second. */
function refuseIfLive({ flags }: SessionTarget, paths: Paths): void {
  if (!flags.continue || flags.fork) return;
  const store = new Store(paths.sessionsDb);
  try {
    const id = earlierHeader(store, flags, process.cwd())?.id;
    if (id && new Registry(paths).find(id)) throw new SessionBusyError(id);
  } finally {
    store.close();
  }
}

/** Read when it matters, so that a change to the setting reaches a running session. */
async function stopsOnHangUp(paths: Paths, workspace = process.cwd()): Promise<boolean> {
  const { openSettings } = await import('../../config/live-settings.ts');
  const live = await openSettings({ flags: {}, env: process.env, paths, workspace }).catch(() => undefined);
  return live?.settings.onHangUp === 'stop';
}
