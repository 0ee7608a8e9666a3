import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { claudeHome, codexHome } from '../../config/agent-homes.ts';
import { sessionsFolder } from '../../index/sources/vibe/folder.ts';
import type { HolderFinder, LocalMachine } from '../../registry/descriptor.ts';
import { codeOf } from '../../system/errors.ts';
import { lockFileOf } from '../../store/session-lock.ts';

const PROBE_TIMEOUT_MS = 3000;
/** For macOS, which has no /proc. Its folder is often left off PATH. */
const LSOF = '/usr/sbin/lsof';
const claudeProcessSchema = z.object({ sessionId: z.string() });

/** Knows only which session was open when the process started, so an agent's own record is better. */
export const commandLineHolder: HolderFinder = async ({ id, command }) => (await startedOn(command, id))[0];

export const batonHolder: HolderFinder = ({ id }, { paths }) => lockHolder(lockFileOf(paths.sessionsDb, id));

export const codexHolder: HolderFinder = async (session, machine) =>
  (await lockHolder(join(codexHome(machine), 'thread-writer-locks', `${session.id}.lock`))) ??
  commandLineHolder(session, machine);

export const vibeHolder: HolderFinder = async (session, machine) =>
  (await lockHolder(join(sessionsFolder({ ...machine, warn() {} }), 'active', `${session.id}.lock`))) ??
  commandLineHolder(session, machine);

export const claudeHolder: HolderFinder = async ({ id, command }, machine) => {
  const announced = await claudeSessions(machine);
  for (const [pid, open] of announced) if (open === id) return pid;
  return (await startedOn(command, id)).find((pid) => !announced.has(pid));
};

/** The session of each running Claude Code, by process id. */
async function claudeSessions(machine: LocalMachine): Promise<Map<number, string>> {
  const folder = join(claudeHome(machine), 'sessions');
  const sessions = new Map<number, string>();
  for (const name of await readdir(folder).catch(() => [])) {
    const pid = Number(/^(\d+)\.json$/.exec(name)?.[1]);
    if (!pid || !isAlive(pid)) continue;
    try {
      const record: unknown = JSON.parse(await readFile(join(folder, name), 'utf8'));
      sessions.set(pid, claudeProcessSchema.parse(record).sessionId);
    } catch {
      // Half written, or just removed.
    }
  }
  return sessions;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Asks the system who holds the lock, since the file stays after the lock is released. */
async function lockHolder(file: string): Promise<number | undefined> {
  const stats = await stat(file, { bigint: true }).catch(() => undefined);
  if (!stats) return undefined;
  const table = await readFile('/proc/locks', 'utf8').catch(() => undefined);
  const pid =
    table === undefined
      ? /\d+/.exec(await outputOf(LSOF, ['-t', '--', file]))?.[0]
      : new RegExp(String.raw`WRITE +(\d+) \w+:\w+:${stats.ino} `).exec(table)?.[1];
  return pid ? Number(pid) : undefined;
}

/** The processes that run `command` with the id among their arguments. */
async function startedOn(command: string, id: string): Promise<number[]> {
  const lines = (await outputOf('ps', ['-A', '-ww', '-o', 'pid=', '-o', 'args='])).split('\n');
  return lines.flatMap((line) => {
    const [pid, ...words] = line.trim().split(/[\s=]+/);
    const at = words.findIndex((word) => basename(word).replace(/\.\w+$/, '') === command);
    return at >= 0 && words.includes(id, at + 1) ? Number(pid) : [];
  });
}

/** Empty if the program is missing or fails. */
async function outputOf(command: string, args: string[]): Promise<string> {
  const { stdout } = await execa(command, args, {
    stdin: 'ignore',
    reject: false,
    timeout: PROBE_TIMEOUT_MS,
  });
  return stdout ?? '';
}
