import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Settings } from '../config/settings.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { WorktreeStatus } from '../protocol/work.ts';
import type { Environment } from '../system/process/group.ts';
import { oneLine } from '../system/text.ts';
import { describeExit } from '../tools/shell/command.ts';
import { Shell } from '../tools/shell/shell.ts';
import { holdsWork, statusOf } from '../workspace/worktrees/changes.ts';
import { openWorktree, restoreWorktree, worktreesOf } from '../workspace/worktrees/create.ts';
import {
  type DataPaths,
  originOf,
  saveWorktree,
  type Worktree,
  worktreeAt,
} from '../config/worktree-records.ts';
import { type Removal, removeWorktree } from '../workspace/worktrees/remove.ts';

const SHOWN_OUTPUT = 1500;

interface WorktreesOptions {
  paths: DataPaths;
  /** What commands run with. */
  env: Environment;
  settings: Pick<Settings, 'worktreeSetup'>;
  /** Whether a session other than this one is open in that folder or below it. */
  isInUse(root: string): boolean;
}

/** The worktrees of a session's project: its own, its agents' and other sessions'. */
export class Worktrees {
  readonly env: Environment;
  readonly #host: SessionHost;
  readonly #options: WorktreesOptions;
  readonly #shell: Shell;

  constructor(host: SessionHost, options: WorktreesOptions) {
    this.env = options.env;
    this.#host = host;
    this.#options = options;
    this.#shell = new Shell(options.env);
  }

  /** The one that the session itself works in. */
  get own(): Worktree | undefined {
    return this.at(this.#host.info.workspace);
  }

  at(folder: string): Worktree | undefined {
    return worktreeAt(this.#options.paths, folder);
  }

  originOf(folder: string): string {
    return originOf(this.#options.paths, folder);
  }

  all(): Promise<Worktree[]> {
    return worktreesOf({ ...this.#options, workspace: this.#host.info.workspace });
  }

  open(name: string | true, workspace: string): Promise<Worktree> {
    return openWorktree(name, { ...this.#options, workspace });
  }

  statusOf(worktree: Worktree): Promise<WorktreeStatus | undefined> {
    return statusOf(worktree, this.env);
  }

  /** Readies it for an agent. The setup runs once only: later it would run what the agent has written. */
  async prepare(known: Worktree, signal?: AbortSignal): Promise<void> {
    const worktree = await restoreWorktree(known, this.#options);
    if (worktree.prepared) return;
    await saveWorktree(this.#options.paths, { ...worktree, prepared: true });
    const script = this.#options.settings.worktreeSetup;
    if (!script || signal?.aborted) return;
    const command = this.#shell.start(script, worktree.root, { BATON_PROJECT_DIR: worktree.project });
    const stop = (): void => void command.group.stop();
    signal?.addEventListener('abort', stop);
    const exit = await command.ended;
    signal?.removeEventListener('abort', stop);
    if (exit.code === 0) return;
    const ending = signal?.aborted ? 'was stopped' : `failed (${describeExit(exit)})`;
    const title = `The setup of worktree ${worktree.name} ${ending}`;
    const text = `${title}. Run it again in ${worktree.root}\n$ ${oneLine(script, 200)}\n${command.tail(SHOWN_OUTPUT)}`;
    this.#host.tell(text.trimEnd(), { level: 'warning' });
    this.#host.post({ id: randomUUID(), kind: 'notice', title, text }, { quiet: true });
  }

  /** Removes it, unless it holds work or another session has it open. */
  async removeIfDone(worktree: Worktree): Promise<Removal> {
    const status = await this.statusOf(worktree);
    if (!status && !existsSync(worktree.root)) return { removed: true };
    if (holdsWork(status) || this.#options.isInUse(worktree.root)) return { removed: false };
    return removeWorktree(worktree, this.env);
  }

  close(): Promise<void> {
    return this.#shell.stopAll();
  }
}
