import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { locatePaths } from '../../src/config/paths.ts';
import { Registry } from '../../src/host/registry.ts';
import type { LiveSession } from '../../src/protocol/live.ts';
import { selfCommand } from '../../src/system/program.ts';
import type { TempHome } from '../../test/support/temp-home.ts';
import { descendantsOf, GRACE_MS, type Process, running, worksIn } from './processes.ts';

const LOOK_MS = 1000;

/** Finds the processes of a temporary home that, for longer than starting or ending takes, belong to no listed session. */
export class UnlistedWatch {
  readonly #temp: TempHome;
  readonly #clients: () => (number | undefined)[];
  readonly #timer = setInterval(() => this.#look(), LOOK_MS);
  readonly #found = new Map<string, Process>();
  #since = new Map<string, number>();

  constructor(temp: TempHome, clients: () => (number | undefined)[]) {
    this.#temp = temp;
    this.#clients = clients;
  }

  /** Waits until each process is listed, gone or found, by the word of `baton ps` itself. */
  async finish(): Promise<Process[]> {
    this.stop();
    const { command, args } = selfCommand();
    const { workspace: cwd, env } = this.#temp;
    for (; ; await sleep(300)) {
      const { stdout } = await promisify(execFile)(command, [...args, 'ps', '--json'], { cwd, env });
      this.#look((JSON.parse(stdout) as LiveSession[]).map(({ id }) => id));
      if ([...this.#since.keys()].every((key) => this.#found.has(key))) return [...this.#found.values()];
    }
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Without `shown`, it goes by the registry that `baton ps` reads, which saves a process each time. */
  #look(shown?: string[]): void {
    const all = running();
    const hosts = new Registry(locatePaths(this.#temp.env))
      .live()
      .filter(({ id }) => shown?.includes(id) ?? true);
    const known = new Set([
      ...this.#clients(),
      ...hosts.flatMap(({ pid }) => [pid, ...descendantsOf(pid, all).map((each) => each.pid)]),
    ]);
    const unlisted = all.filter(({ pid }) => !known.has(pid) && worksIn(pid, this.#temp.root));
    this.#since = new Map(unlisted.map(({ key }) => [key, this.#since.get(key) ?? Date.now()]));
    for (const each of unlisted) {
      if (Date.now() - this.#since.get(each.key)! > GRACE_MS) this.#found.set(each.key, each);
    }
  }
}
