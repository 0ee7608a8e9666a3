import { WorkerCalls } from '../../../system/worker-calls.ts';
import { ripgrep } from '../ripgrep.ts';
import type { PathIndex } from './path-index.ts';

const MAX_FILES = 300_000;
/** After a pause this long the thread ends, so the next mention sees the files as they are by then. */
const IDLE_MS = 10_000;

/** Completes paths. ripgrep lists them and a thread ranks them, so keys never wait for either. */
export class PathFinder {
  readonly #home: string;
  readonly #closing = new AbortController();
  #listed: string | undefined;
  readonly #thread = new WorkerCalls<PathIndex>({
    entry: 'paths-worker',
    name: 'file completion',
    workerData: undefined,
    idle: {
      ms: IDLE_MS,
      isNeeded: () => {
        this.#listed = undefined;
        return false;
      },
    },
  });

  constructor(home: string) {
    this.#home = home;
  }

  /** One call at a time. */
  async find(workspace: string, query: string): Promise<string[]> {
    if (this.#listed !== workspace) {
      await this.#thread.call('load', await this.#list(workspace));
      this.#listed = workspace;
    }
    return this.#thread.call('search', query);
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#thread.release();
  }

  async #list(cwd: string): Promise<string> {
    const files: string[] = [];
    await ripgrep({
      args: ['--files'],
      cwd,
      home: this.#home,
      signal: this.#closing.signal,
      separator: '\0',
      take: (file) => files.push(file) < MAX_FILES,
    });
    return files.join('\0');
  }
}
