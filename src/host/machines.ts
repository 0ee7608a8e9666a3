import { setTimeout as sleep } from 'node:timers/promises';
import { shellEnvironment, VARIABLES } from '../config/environment.ts';
import { openSettings } from '../config/live-settings.ts';
import { locatePaths } from '../config/paths.ts';
import type { LiveSession } from '../protocol/live.ts';
import { messageOf } from '../system/errors.ts';
import { byUrgency } from './registry.ts';
import { type Machine, Tunnel } from './tunnel.ts';
import { watchLive } from './watch.ts';

const LIST_SECONDS = 4;
const RETRY_MS = { least: 1000, most: 30_000 };
/** A machine that never let us in may be refusing the login, and servers ban those who keep trying. */
const REFUSED_RETRY_MS = { least: 60_000, most: 600_000 };

const ENDPOINT_VARIABLES = new Set<string>(Object.values(VARIABLES));

/** The `machines` in the settings that hold in this folder. */
export async function readMachines(env: NodeJS.ProcessEnv): Promise<Machine[]> {
  const { settings } = await openSettings({
    flags: {},
    env,
    paths: locatePaths(env),
    workspace: process.cwd(),
  });
  // Some launchers pass their environment on, and the far side has a model and keys of its own.
  const kept = Object.entries(shellEnvironment(env, settings)).filter(
    ([name]) => !ENDPOINT_VARIABLES.has(name) && !name.endsWith('_BASE_URL'),
  );
  // With no terminal, ssh would ask for a password in a window.
  const launcherEnv = { ...Object.fromEntries(kept), SSH_ASKPASS_REQUIRE: 'never' };
  return [...settings.machines].map(([name, { launcher }]) => ({ name, launcher, env: launcherEnv }));
}

/** The live sessions of all other machines. `onProblem` gets a sentence for each that does not answer in time. */
export async function listRemote(
  env: NodeJS.ProcessEnv,
  onProblem: (problem: string) => void,
): Promise<LiveSession[]> {
  function orNone(error: unknown): [] {
    onProblem(messageOf(error));
    return [];
  }
  const machines = await readMachines(env).catch(orNone);
  const lists = await Promise.all(machines.map((machine) => listOnce(machine).catch(orNone)));
  return lists.flat().toSorted(byUrgency);
}

/** This machine's sessions at once, and each other machine's as they arrive. Returns how to stop. */
export function watchEverywhere(
  env: NodeJS.ProcessEnv,
  onChange: (sessions: LiveSession[], problems: string[]) => void,
): () => void {
  const stopping = new AbortController();
  const reports = new Map<Machine | 'local', Report>();
  function update(source: Machine | 'local', report: Report): void {
    if (stopping.signal.aborted) return;
    const all = [...reports.set(source, report).values()];
    onChange(
      all.flatMap(({ sessions }) => sessions).toSorted(byUrgency),
      all.flatMap(({ problem }) => problem ?? []),
    );
  }
  const stopLocal = watchLive(locatePaths(env), (sessions) => update('local', { sessions }));
  readMachines(env).then(
    (machines) => machines.map((each) => follow(each, stopping.signal, (report) => update(each, report))),
    // The session itself says what is wrong with the settings.
    () => {},
  );
  return () => {
    stopping.abort();
    stopLocal();
  };
}

interface Report {
  sessions: LiveSession[];
  problem?: string;
}

async function follow(
  machine: Machine,
  signal: AbortSignal,
  report: (report: Report) => void,
): Promise<void> {
  let retry = REFUSED_RETRY_MS;
  for (let failures = 0; !signal.aborted; failures++) {
    const tunnel = new Tunnel(machine, {});
    const close = (): void => tunnel.close();
    signal.addEventListener('abort', close);
    try {
      for await (const sessions of listsFrom(tunnel, machine)) {
        [retry, failures] = [RETRY_MS, 0];
        report({ sessions });
      }
    } catch (error) {
      // What its sessions were last doing may no longer be true.
      report({ sessions: [], problem: messageOf(error) });
    }
    signal.removeEventListener('abort', close);
    const wait = Math.min(retry.least * 2 ** failures, retry.most);
    await sleep(wait, undefined, { signal, ref: false }).catch(() => {});
  }
}

async function listOnce(machine: Machine): Promise<LiveSession[]> {
  const tunnel = new Tunnel(machine, {});
  const timer = setTimeout(() => tunnel.close(`no answer for ${LIST_SECONDS} seconds.`), LIST_SECONDS * 1000);
  try {
    for await (const sessions of listsFrom(tunnel, machine)) return sessions;
    return [];
  } finally {
    clearTimeout(timer);
  }
}

async function* listsFrom(tunnel: Tunnel, { name }: Machine): AsyncGenerator<LiveSession[]> {
  for await (const frame of tunnel.read()) {
    if (typeof frame !== 'string' && frame.tunnel === 'sessions')
      yield frame.sessions.map((session) => ({ ...session, machine: name }));
  }
}
