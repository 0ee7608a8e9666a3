import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { SandboxSettings } from '../../config/schema.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Confinement } from '../../protocol/tool.ts';
import { isWithin } from '../../system/within.ts';
import type { Terms } from '../policy.ts';
import { locate, SANDBOX_EXEC, sandboxProblem } from './availability.ts';
import { bubblewrapArguments, FILTER_FD } from './bubblewrap.ts';
import { hintFor, WAY_OUT } from './hints.ts';
import type { SandboxLayout } from './layout.ts';
import { SandboxNetwork } from './network.ts';
import { layoutOf, scopeOf } from './plan.ts';
import { isGarbled, scan } from './scan.ts';
import { seatbeltArguments } from './seatbelt.ts';
import { socketFilter } from './seccomp.ts';
import { ProtectedPathWatcher } from './watch.ts';

const PORT_POLL_MS = 250;
/** Looking for new files beside a job takes at most a twentieth of the time. */
const REVIEW = { leastMs: 2000, pauseFactor: 20 };
const STOP = { pollMs: 20, mostMs: 5000 };
const MAX_REFUSED = 5;
const LINUX = process.platform !== 'darwin';

export interface SandboxOptions {
  env: NodeJS.ProcessEnv;
  dataDir: string;
  settings(): SandboxSettings;
}

interface ConfinedCommand {
  alive(): boolean;
  foreground: boolean;
  /** The hosts that the proxy turned down meanwhile. */
  refused: Set<string>;
}

/** What a session's commands share. */
interface Shared {
  folder: string;
  network: SandboxNetwork;
}

/** Confines a session's commands with the operating system's sandbox. */
export class Sandbox {
  readonly #host: SessionHost;
  readonly #options: SandboxOptions;
  readonly #watch: ProtectedPathWatcher;
  readonly #running = new Set<ConfinedCommand>();
  #works = false;
  #told: string | undefined;
  #opening: Promise<Shared> | undefined;
  #network: SandboxNetwork | undefined;
  #timer: NodeJS.Timeout | undefined;
  #nextReview = 0;

  constructor(host: SessionHost, options: SandboxOptions) {
    this.#host = host;
    this.#options = options;
    this.#watch = new ProtectedPathWatcher(host, (watched) =>
      this.#network?.send({ type: 'watch', watched }),
    );
  }

  /** Tells the user once if it does not, and goes on trying, since they may install it meanwhile. */
  async works({ folders }: Terms): Promise<boolean> {
    if (this.#works) return true;
    const problem = await sandboxProblem(this.#options.env, folders);
    if (problem && problem !== this.#told)
      this.#host.tell(`There is no sandbox, so baton asks as in prompt mode. ${problem}`, {
        level: 'warning',
      });
    this.#told = problem;
    return (this.#works = !problem);
  }

  async confine(terms: Terms): Promise<Confinement> {
    const { env, dataDir, settings } = this.#options;
    // Only what exists can be hidden, and a command must not be the one to make them.
    await Promise.all(
      terms.folders.own.map((path) => mkdir(path, { recursive: true, mode: 0o700 }).catch(() => {})),
    );
    const scope = await scopeOf(terms, { extra: settings().writable, dataDir, env });
    const [found, shared] = await Promise.all([scan(scope), this.#open(scope.PATH)]);
    const garbled = found.find(({ path }) => isGarbled(path));
    if (garbled)
      throw new UserError(
        `The sandbox cannot protect ${garbled.path}, whose path is not UTF-8. Rename or remove it.`,
      );
    const layout = layoutOf(scope, found, terms, join(shared.folder, 'tmp'));
    const prefix = LINUX
      ? await linuxPrefix(layout, shared, scope.PATH, [scope.home, ...scope.PATH.split(delimiter)])
      : [SANDBOX_EXEC, ...seatbeltArguments(layout)];
    const running: ConfinedCommand = { alive: () => true, foreground: true, refused: new Set() };
    this.#running.add(running);
    this.#watch.begin(scope, found);
    this.#timer ??= setTimeout(() => void this.#poll(), PORT_POLL_MS).unref();

    return {
      prefix,
      env: environment(LINUX ? '/tmp' : layout.temp, shared.network.proxyUrl),
      explain: (output, failed) => hintFor(output, failed, [...running.refused]),
      release: async (alive) => {
        const removed = await this.#watch.sweep(scope, found).catch((error: unknown) => {
          this.#host.tell(messageOf(error), { level: 'warning' });
          return undefined;
        });
        Object.assign(running, { alive, foreground: false });
        if (!alive() && this.#running.delete(running) && this.#running.size === 0) this.#watch.end();
        return removed && `${removed} ${WAY_OUT}`;
      },
    };
  }

  /** The user approved writing these, so they are not taken for a job's doing. */
  admit(paths: string[]): void {
    this.#watch.admit(paths);
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    // The shell is stopping its commands meanwhile, and the last look must come after their last write.
    const busy = (): boolean => [...this.#running].some(({ alive }) => alive());
    for (let waited = 0; busy() && waited < STOP.mostMs; waited += STOP.pollMs) await delay(STOP.pollMs);
    // Where this fails, the keeper tries again.
    await this.#watch.close().then(
      () => this.#watch.end(),
      () => {},
    );
    this.#running.clear();
    await this.#network?.close();
  }

  async #poll(): Promise<void> {
    await this.#network?.publish();
    const all = [...this.#running];
    const ended = all.filter(({ alive }) => !alive());
    const due = ended.length > 0 || (all.length > 0 && performance.now() > this.#nextReview);
    if (due && !all.some(({ foreground }) => foreground)) {
      const began = performance.now();
      // The next command meets the same failure, and reports it.
      await this.#watch.review().catch(() => {});
      const now = performance.now();
      this.#nextReview = now + Math.max(REVIEW.leastMs, (now - began) * REVIEW.pauseFactor);
      for (const each of ended) this.#running.delete(each);
      if (this.#running.size === 0) this.#watch.end();
    }
    const idle = all.length === 0 && this.#running.size === 0;
    this.#timer = idle ? undefined : setTimeout(() => void this.#poll(), PORT_POLL_MS).unref();
  }

  async #open(path: string): Promise<Shared> {
    // The id of a keeper that has died may be a stranger's by now, whose network no command must join.
    if (this.#network && !this.#network.isUp) {
      void this.#network.close();
      this.#opening = this.#network = undefined;
    }
    this.#opening ??= this.#start(path).catch((error: unknown) => {
      // The next command tries again: the disk may have room by then.
      this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  async #start(path: string): Promise<Shared> {
    const { env, settings } = this.#options;
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'baton-sandbox-')));
    await mkdir(join(folder, 'tmp'));
    await writeFile(join(folder, 'filter'), socketFilter(process.arch) ?? '');
    const network = (this.#network = new SandboxNetwork({
      env,
      folder,
      bwrap: LINUX ? await required('bwrap', path) : undefined,
      allowed: () => settings().allowedDomains,
      onRefused: (host) => {
        for (const { refused } of this.#running) if (refused.size < MAX_REFUSED) refused.add(host);
      },
      onPortTaken: (port) =>
        this.#host.tell(
          `A server in the sandbox listens on port ${port}, which is not free on this machine. To open it in a browser, use another port.`,
          { level: 'warning' },
        ),
    }));
    await network.open();
    return { folder, network };
  }
}

async function linuxPrefix(
  layout: SandboxLayout,
  shared: Shared,
  path: string,
  needed: string[],
): Promise<string[]> {
  const { folder, network } = shared;
  // It lies in the workspace if that holds the system's temporary folder.
  const exposed = layout.writable.some((root) => isWithin(root, folder));
  const readOnly = exposed ? [...layout.readOnly, folder] : layout.readOnly;
  const [nsenter, bwrap] = await Promise.all([required('nsenter', path), required('bwrap', path)]);
  const openFilter = ['/bin/sh', '-c', `exec "$@" ${FILTER_FD}<"$0"`, join(folder, 'filter')];
  const joinNetwork = [nsenter, '--preserve-credentials', '-U', '-n', '-t', String(network.pid)];
  return [...openFilter, ...joinNetwork, bwrap, ...bubblewrapArguments({ ...layout, readOnly }, needed)];
}

async function required(program: string, path: string): Promise<string> {
  const found = await locate(program, path);
  if (!found) throw new UserError(`The sandbox needs ${program}, outside the folders that it may write.`);
  return found;
}

function environment(temp: string, proxy: string): Record<string, string> {
  const local = 'localhost,127.0.0.1,::1';
  const proxies = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: local };
  return {
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toUpperCase(), value])),
    TMPDIR: temp,
    // The usual caches are read-only, and programs outside trust what is in them.
    XDG_CACHE_HOME: join(temp, '.cache'),
    npm_config_cache: join(temp, '.cache/npm'),
  };
}
