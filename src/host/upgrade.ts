import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import type { UserTerminal } from '../protocol/agent.ts';
import { PROTOCOL_VERSION } from '../protocol/session-view.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { fieldsOf, parseJson } from '../system/fields.ts';
import { installedCommand, installedUpgrade } from '../system/program.ts';
import { hasWork } from '../system/work-status.ts';
import { dialLocally, type Wire } from './dial.ts';
import type { ClientHub } from './hub.ts';

const CHECK_MS = 3000;
const SELFTEST_MS = 20_000;
/** An installer may still be compiling, or may have failed for good. */
const MAX_RETRY_MS = 10 * 60_000;

/** Moves an idle session to a newer baton, once one has been installed in place of this one. */
export class Upgrade {
  readonly #hub: ClientHub;
  readonly #ready = Promise.withResolvers<void>();
  #isQuiet = false;
  #launches = 0;
  #firstModel: string | undefined;

  /** The hub's terminal. A session looks idle while another agent has that, but is not. */
  readonly terminal: UserTerminal = {
    isAttached: () => this.#hub.terminal.isAttached(),
    run: (launch, signal) => {
      this.#launches++;
      return this.#hub.terminal.run(launch, signal).finally(() => this.#launches--);
    },
  };

  constructor(hub: ClientHub) {
    this.#hub = hub;
    hub.observe(() => {
      this.#isQuiet = false;
      this.#firstModel ??= hub.view.info?.model;
    });
    this.#checkAfter(CHECK_MS);
  }

  /** Resolves when there is a baton that works, and a restart would disturb nothing. */
  get ready(): Promise<void> {
    return this.#ready.promise;
  }

  /**
   * Opens the session in the new baton, which must be able to take its lock. The host does this itself because a client
   * may lack its keys and flags. The new host stays for as long as the wire is held.
   */
  async startSuccessor(target: SessionTarget, env: NodeJS.ProcessEnv): Promise<Wire> {
    const { info } = this.#hub.view;
    const flags = { ...target.flags, resume: info?.id, approval: info?.approval };
    for (const used of ['continue', 'fork', 'agent', 'worktree', 'yolo', 'maxCost', 'maxTurns'] as const)
      delete flags[used];
    // A later /model is stored with the session, and flags would override it.
    if (info?.model !== this.#firstModel) flags.model = flags.baseUrl = undefined;
    const greeting = 'baton was updated, and this session now runs the new version.';
    const wire = await dialLocally(
      { flags, greeting, unattended: target.unattended, carriesFlags: true, continuesRun: true },
      env,
    );
    wire.write(JSON.stringify({ type: 'hello', version: PROTOCOL_VERSION }));
    // Not `for await`, which would close the wire.
    const lines = wire.lines[Symbol.asyncIterator]();
    for (let next = await lines.next(); !next.done; next = await lines.next()) {
      const { type, view } = fieldsOf(parseJson(next.value));
      if (type === 'session' || fieldsOf(view).info) break;
    }
    return wire;
  }

  #checkAfter(ms: number): void {
    setTimeout(() => void this.#check(ms), ms).unref();
  }

  async #check(waitedMs: number): Promise<void> {
    if (!this.#isIdle() || !installedUpgrade()) {
      this.#isQuiet = true;
      return this.#checkAfter(CHECK_MS);
    }
    const version = await installedProtocol();
    if (version === undefined) this.#checkAfter(Math.min(waitedMs * 2, MAX_RETRY_MS));
    else if (version !== PROTOCOL_VERSION) this.#tellOfVersion();
    else if (this.#isIdle()) this.#ready.resolve();
    else this.#checkAfter(CHECK_MS);
  }

  #isIdle(): boolean {
    const { view } = this.#hub;
    // A session without a title is empty, and is not kept for another host to resume.
    const canResume = Boolean(view.info?.title);
    return (
      canResume && this.#isQuiet && this.#launches === 0 && view.questions.length === 0 && !hasWork(view)
    );
  }

  /** The clients that are attached could not follow the new host. */
  #tellOfVersion(): void {
    const text = `baton was updated, and this session cannot move to the new version by itself. Quit, then run: baton --resume ${this.#hub.view.info?.id.slice(0, 8)}`;
    this.#hub.emit({
      type: 'item',
      item: { type: 'info', id: randomUUID(), at: Date.now(), level: 'warning', text },
    });
  }
}

/** Absent if the installed baton does not run. */
async function installedProtocol(): Promise<number | undefined> {
  const { command, args } = installedCommand();
  return promisify(execFile)(command, [...args, '__selftest', '--protocol'], { timeout: SELFTEST_MS }).then(
    ({ stdout }) => Number(stdout),
    () => undefined,
  );
}
