import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Paths } from '../config/paths.ts';
import { type LiveSession, liveSessionSchema, liveStateSchema } from '../protocol/live.ts';
import { isLocked, lockFileOf } from '../store/session-lock.ts';

const entrySchema = liveSessionSchema.extend({ socket: z.string(), pid: z.number() });
/** What a host says of itself. It holds no key and no environment. */
export type RegistryEntry = z.infer<typeof entrySchema>;

export function listed({ socket: _socket, pid: _pid, ...session }: RegistryEntry): LiveSession {
  return session;
}

/** Those that need the user come first, and then the latest. */
export function byUrgency(a: LiveSession, b: LiveSession): number {
  const states = liveStateSchema.options;
  return states.indexOf(a.state) - states.indexOf(b.state) || b.updatedAt - a.updatedAt;
}

/** A file for each host. A file proves nothing: a session is live only while its lock is held. */
export class Registry {
  readonly folder: string;
  readonly #sessionsDb: string;

  constructor({ dataDir, sessionsDb }: Pick<Paths, 'dataDir' | 'sessionsDb'>) {
    this.folder = join(dataDir, 'live');
    this.#sessionsDb = sessionsDb;
  }

  live(): RegistryEntry[] {
    return this.#entries()
      .filter(({ id }) => this.#isHeld(id))
      .toSorted(byUrgency);
  }

  /** The sessions whose hosts died at work. */
  cutOff(): RegistryEntry[] {
    return this.#entries().filter(({ id, state }) => state !== 'idle' && !this.#isHeld(id));
  }

  /** Takes a whole id, or the start of just one. */
  find(id: string): RegistryEntry | undefined {
    if (id === '') return undefined;
    const [entry, another] = this.#entries(encodeURIComponent(id)).filter((each) => this.#isHeld(each.id));
    return another ? undefined : entry;
  }

  /** The sessions in this folder whose hosts died at work. Each is given once. Idle ones are forgotten wherever they are. */
  takeCutOff(workspace: string): RegistryEntry[] {
    const dead = this.#entries().filter(
      (entry) => (entry.workspace === workspace || entry.state === 'idle') && !this.#isHeld(entry.id),
    );
    for (const entry of dead) {
      rmSync(entry.socket, { force: true });
      this.withdraw(entry);
    }
    return dead.filter(({ state }) => state !== 'idle');
  }

  /** Only the holder of the session's lock may call this. */
  publish(entry: RegistryEntry): void {
    const file = this.#fileOf(entry.id);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // Not flushed: after a power cut it would be out of date anyway.
    writeFileSync(`${file}.new`, JSON.stringify(entry), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  /** Removes the socket that a killed host of this session left. Once its entry is replaced, nothing names it. */
  removeStaleSocket(id: string): void {
    for (const { pid, socket } of this.#entries(`${encodeURIComponent(id)}.json`)) {
      // A host that has just gone on to another session still listens there.
      if (!attempt(() => process.kill(pid, 0))) rmSync(socket, { force: true });
    }
  }

  /** Leaves alone the entry of a host that has taken the session since. */
  withdraw({ id, socket }: RegistryEntry): void {
    if (this.#entries(encodeURIComponent(id)).some((entry) => entry.socket === socket))
      rmSync(this.#fileOf(id), { force: true });
  }

  #fileOf(id: string): string {
    return join(this.folder, `${encodeURIComponent(id)}.json`);
  }

  #isHeld(id: string): boolean {
    return isLocked(lockFileOf(this.#sessionsDb, id));
  }

  #entries(prefix = ''): RegistryEntry[] {
    const names = attempt(() => readdirSync(this.folder)) ?? [];
    return names
      .filter((name) => name.startsWith(prefix) && name.endsWith('.json'))
      .flatMap(
        (name) =>
          attempt(() => entrySchema.parse(JSON.parse(readFileSync(join(this.folder, name), 'utf8')))) ?? [],
      );
  }
}

/** Hosts come and go while they are being listed. */
function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
