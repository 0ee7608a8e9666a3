import { wordsOf } from '../../model/error-body.ts';
import { limitError, readUsageLimit, type UsageLimit } from '../../model/usage-limit.ts';
import { type Fields, isFields } from '../../system/fields.ts';
import type { Approval, ApprovalRequest, DriverListener, DriverTerms } from '../../protocol/driver.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { clipMiddle, inert, oneLine } from '../../system/text.ts';
import { JsonProcess } from './json-process.ts';
import { QUIET_MINUTES, DriverTurn, type TurnSteps } from './turn.ts';

const OPENING_SECONDS = 60;
const REASON_LIMIT = 4000;
/** More would bury the agent's own account of a failure. */
const STDERR_LINES = 5;
const LOGGED_OUT =
  /\b401\b|unauthori[sz]ed|authenticat|credential|api[ _-]?key|\b(log|sign)(ged|ed)?[ -]?in\b/i;
const WITHDRAWN: Approval = { allowed: false, reason: 'The turn was interrupted.' };

interface AgentProgram {
  /** As the user knows it: `Codex`. */
  name: string;
  /** A sentence that says how to log in, added to failures that look like the lack of a login. */
  loginHint: string;
  args: string[];
  /** Every object that it writes. Whatever the driver does not know, it skips. */
  onMessage(message: Fields): void;
  /** For a program whose stderr is a log, which is then left out of the failures that it reports itself. */
  onLog?(line: string): void;
}

/** Another vendor's agent, running. Whatever waits on it settles: on its answer, its loss or an interrupt. */
export class AgentProcess {
  readonly #program: AgentProgram;
  readonly #listener: DriverListener;
  readonly #process: JsonProcess;
  readonly #awaited = new Map<unknown, PromiseWithResolvers<Fields>>();
  readonly #gone = Promise.withResolvers<UserError>();
  #goneBecause: UserError | undefined;
  #requests = 0;
  #questions = 0;
  #opened = false;
  #turn: DriverTurn | undefined;

  constructor(program: AgentProgram, { command, workspace, env }: DriverTerms, listener: DriverListener) {
    this.#program = program;
    this.#listener = listener;
    this.#process = new JsonProcess({ command, args: program.args, cwd: workspace }, env, {
      onValue: (value) => {
        this.#turn?.heard();
        if (isFields(value)) program.onMessage(value);
      },
      onLog: program.onLog,
      onLost: (reason) => this.#lose(reason),
    });
  }

  /** Whether a turn is running that has not been interrupted. */
  get working(): boolean {
    return this.#turn?.over.aborted === false;
  }

  /** Runs the handshake, for a bounded time. If it fails, no process is left. */
  async open<T>(signal: AbortSignal, handshake: () => Promise<T>): Promise<T> {
    const cut = Promise.withResolvers<never>();
    const abort = (): void => cut.reject(signal.reason);
    const late = `It did not open a session within ${OPENING_SECONDS} seconds.`;
    const timer = setTimeout(() => cut.reject(this.failure(late)), OPENING_SECONDS * 1000);
    signal.addEventListener('abort', abort);
    void this.#gone.promise.then(cut.reject);
    if (signal.aborted) abort();
    try {
      const opened = await Promise.race([cut.promise, handshake()]);
      this.#opened = true;
      return opened;
    } catch (error) {
      await this.close();
      signal.throwIfAborted();
      throw this.#explained(error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  write(message: unknown): void {
    this.#process.write(message);
  }

  /** Sends a message under a new id, and resolves with what the driver hands to `reply` for that id. */
  request(build: (id: string) => unknown): Promise<Fields> {
    if (this.#goneBecause) return Promise.reject(this.#goneBecause);
    const id = `baton-${++this.#requests}`;
    const reply = Promise.withResolvers<Fields>();
    this.#awaited.set(id, reply);
    this.write(build(id));
    return reply.promise;
  }

  /** False if no request waits under that id. */
  reply(id: unknown, message: Fields): boolean {
    this.#awaited.get(id)?.resolve(message);
    return this.#awaited.delete(id);
  }

  /** Settles as `DriverConnection.turn` must: on `endTurn`, on the loss of the process, or on an interrupt. */
  async turn(steps: TurnSteps, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#goneBecause) throw this.#goneBecause;
    const turn = new DriverTurn(signal, {
      onQuiet: () => this.#warnOfSilence(),
      onIgnoredInterrupt: () => void this.#force(),
    });
    this.#turn = turn;
    this.#process.forgetStderr();
    try {
      await turn.run(steps);
    } catch (error) {
      signal.throwIfAborted();
      throw this.#explained(error);
    } finally {
      this.#turn = undefined;
      this.#listener.waiting(undefined);
      this.#reportLoss();
    }
  }

  /** The agent is at rest. `error` is its own account of why the turn failed, or the limit that stopped it. */
  endTurn(error?: string | UsageLimit): void {
    if (typeof error === 'object') this.#turn?.end(limitError(this.#program.name, error));
    else this.#turn?.end(error === undefined ? undefined : this.failure(error));
  }

  /** The agent is about to try a failed request again. That is not waited for if `error` tells of a usage limit. */
  noteRetry(error: string): void {
    if (readUsageLimit(error)) this.endTurn(error);
  }

  /** Asks baton. Never rejects, and the question is withdrawn when the turn is over. */
  async approve(request: ApprovalRequest, withdrawn?: AbortSignal): Promise<Approval> {
    const signal = AbortSignal.any([this.#turn?.over, withdrawn].filter((each) => each !== undefined));
    if (signal.aborted) return WITHDRAWN;
    try {
      const approval = await this.awaitUser(this.#listener.approve(request, signal));
      return signal.aborted ? WITHDRAWN : approval;
    } catch (error) {
      return signal.aborted ? WITHDRAWN : { allowed: false, reason: messageOf(error) };
    }
  }

  /** Waits on the user, which explains the agent's silence. */
  async awaitUser<T>(answer: Promise<T>): Promise<T> {
    this.#questions++;
    try {
      return await answer;
    } finally {
      this.#questions--;
      this.#turn?.heard();
    }
  }

  /** An error for the user: the reason, how to log in if that seems to be the trouble, and the tail of stderr. */
  failure(reason: string): UserError {
    const limit = readUsageLimit(reason);
    if (limit)
      return limitError(this.#program.name, limit, `(${oneLine(wordsOf(reason), 300).replace(/\.$/, '')})`);
    const stderr = this.#process.stderr.split('\n').slice(-STDERR_LINES).join('\n');
    return this.#describe(clipMiddle(inert(reason), REASON_LIMIT), this.#program.onLog ? '' : stderr);
  }

  async close(): Promise<void> {
    this.#opened = false;
    await this.#process.stop();
    this.#abandon(new UserError(`${this.#program.name} was stopped.`));
  }

  #describe(reason: string, stderr = ''): UserError {
    const { name, loginHint } = this.#program;
    const [first, ...rest] = reason.trim().split('\n');
    const lines = [`${name}: ${first}`, LOGGED_OUT.test(reason) && loginHint, ...rest, stderr];
    return new UserError(lines.filter(Boolean).join('\n'));
  }

  #explained(error: unknown): UserError {
    return error instanceof UserError ? error : this.failure(messageOf(error));
  }

  #warnOfSilence(): void {
    if (this.#questions > 0 || this.#listener.isCallingBridge?.()) return;
    const silence = `${this.#program.name} has said nothing for ${QUIET_MINUTES} minutes.`;
    this.#listener.warn(`${silence} It may still be working; interrupt it if it seems stuck.`);
  }

  async #force(): Promise<void> {
    await this.#process.kill();
    this.#lose('It ignored an interrupt, so its process was ended.');
  }

  #lose(reason: string): void {
    if (this.#goneBecause) return;
    this.#abandon(this.#describe(reason));
    // A turn that is running reports the loss as it settles.
    if (!this.#turn) this.#reportLoss();
  }

  #reportLoss(): void {
    if (this.#opened && this.#goneBecause) this.#listener.lost(this.#goneBecause.message);
  }

  #abandon(failure: UserError): void {
    this.#goneBecause ??= failure;
    this.#gone.resolve(failure);
    this.#turn?.end(failure);
    for (const reply of this.#awaited.values()) reply.reject(failure);
    this.#awaited.clear();
  }
}
