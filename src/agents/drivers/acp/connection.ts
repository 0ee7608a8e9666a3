import { setTimeout as sleep } from 'node:timers/promises';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Image } from '../../../protocol/transcript.ts';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import type { DriverConnection, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { oneLine } from '../../../system/text.ts';
import { AgentProcess } from '../agent-process.ts';
import { UNFINISHED } from '../turn.ts';
import { Calls, CANCELLED } from './calls.ts';
import type { AcpLaunch, Dialect } from './dialect.ts';
import { type Link, openLink, reasonOf } from './link.ts';
import { openSession } from './session.ts';
import { Updates } from './updates.ts';

/** The log comes through another pipe, so its last line may arrive after the response. */
const LOG_LAG_MS = 250;
const CUT_SHORT = new Map<unknown, string>([
  ['max_tokens', UNFINISHED.outputLimit],
  ['max_turn_requests', UNFINISHED.stepLimit],
  ['refusal', UNFINISHED.refused],
  ['cancelled', UNFINISHED.cancelled],
]);

interface Running {
  /** Unanswered: the turn's own, and any that were steered into it. */
  prompts: number;
  failure?: string;
  /** Why its latest failed request failed, as told outside the turn's own messages. */
  logged?: string;
  /** Unset once called. */
  taken?(): void;
}

/** One ACP session in one process. */
export class AcpConnection implements DriverConnection {
  readonly steer: DriverConnection['steer'];
  takesImages = false;
  readonly #dialect: Dialect;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #launch: AcpLaunch;
  readonly #process: AgentProcess;
  readonly #link: Link;
  readonly #calls: Calls;
  readonly #updates: Updates;
  #sessionId = '';
  #running: Running | undefined;

  constructor(dialect: Dialect, launch: AcpLaunch, terms: DriverTerms, listener: DriverListener) {
    const { name, loginHint } = dialect;
    this.#dialect = dialect;
    this.#terms = terms;
    this.#listener = listener;
    this.#launch = launch;
    this.#calls = new Calls(dialect, terms, listener);
    this.#updates = new Updates(dialect, listener, this.#calls, { isResumed: terms.resume !== undefined });
    this.#process = new AgentProcess(
      {
        name,
        loginHint,
        args: launch.args,
        onMessage: (message) => {
          this.#onRetry(dialect.retryIn?.(message));
          this.#link.receive(message);
        },
        onLog:
          dialect.failedRequest && ((line) => this.#onRetry(dialect.failedRequest?.(line, this.#sessionId))),
      },
      { ...terms, env: { ...terms.env, ...launch.env } },
      listener,
    );
    this.#link = openLink(
      {
        write: (message) => this.#process.write(message),
        onUpdate: (update, sessionId) => this.#onUpdate(update, sessionId),
        onPermission: async (request, signal) => {
          if (!this.#process.working) return CANCELLED;
          const answer = await this.#calls.answer(request, (each) => this.#process.approve(each, signal));
          return this.#process.working ? answer : CANCELLED;
        },
      },
      dialect.echoesEdits,
    );
    if (dialect.steers) this.steer = (text, images) => Promise.resolve(this.#join(blocksOf(text, images)));
  }

  async open(signal: AbortSignal): Promise<void> {
    const { agent } = this.#link;
    const opening = { agent, dialect: this.#dialect, terms: this.#terms, listener: this.#listener };
    const { id, takesImages } = await this.#process.open(signal, () =>
      openSession(opening).catch((error: unknown) => Promise.reject(this.#process.failure(reasonOf(error)))),
    );
    this.#sessionId = id;
    this.takesImages = takesImages;
  }

  async turn(text: string, taken: () => void, signal: AbortSignal, images?: Image[]): Promise<void> {
    const running = { prompts: 0, taken };
    this.#running = running;
    try {
      await this.#process.turn(
        {
          start: () => this.#prompt(blocksOf(text, images), running),
          interrupt: () => this.#link.agent.notify('session/cancel', { sessionId: this.#sessionId }),
        },
        signal,
      );
    } finally {
      this.#running = undefined;
      this.#calls.settle();
    }
  }

  async close(): Promise<void> {
    await this.#process.close();
    await this.#launch.cleanUp?.();
  }

  #join(prompt: ContentBlock[]): boolean {
    if (!this.#running || !this.#process.working) return false;
    void this.#prompt(prompt, this.#running);
    return true;
  }

  async #prompt(prompt: ContentBlock[], running: Running): Promise<void> {
    running.prompts++;
    const response = await this.#link.agent
      .request('session/prompt', { sessionId: this.#sessionId, prompt })
      .then(fieldsOf, (error: unknown): Fields => {
        running.failure = reasonOf(error);
        return {};
      });
    if (--running.prompts > 0 || running !== this.#running) return;

    this.#updates.reportUsage(response);
    running.failure = this.#updates.failureIn(response) ?? running.failure;
    if (running.failure === undefined && this.#failedSilently(prompt, response)) {
      await sleep(LOG_LAG_MS);
      if (running !== this.#running) return;
      running.failure = running.logged ?? 'It stopped before it had finished. Ask it to continue.';
    }
    if (this.#process.working && running.failure === undefined) {
      take(running);
      running.failure = CUT_SHORT.get(response.stopReason);
      if (this.#dialect.leavesCallsOpen) this.#calls.settle('ok');
    }
    const isSpent = this.#dialect.limitReached?.test(running.failure ?? '');
    this.#process.endTurn(isSpent ? { name: 'usage' } : running.failure);
  }

  /** After part of an answer, such an agent gives the reason only in its log. Its own commands use no tokens. */
  #failedSilently([first]: ContentBlock[], { stopReason, usage }: Fields): boolean {
    const isCommand = first?.type === 'text' && first.text.trimStart().startsWith('/');
    return Boolean(this.#dialect.failedReply) && stopReason === 'end_turn' && !usage && !isCommand;
  }

  #onRetry(error: string | undefined): void {
    if (!error || !this.#process.working) return;
    if (this.#running) this.#running.logged = error;
    this.#listener.waiting(`${oneLine(error, 40)} · retrying`);
    this.#process.noteRetry(error);
  }

  /** Apart from its commands, what comes outside a turn is the history that `session/load` replays, which baton has already. */
  #onUpdate(update: Fields, sessionId: unknown): void {
    if (update.sessionUpdate === 'available_commands_update') return this.#updates.reportCommands(update);
    if (!this.#running || sessionId !== this.#sessionId) return;
    const said = update.sessionUpdate === 'agent_message_chunk' && stringOf(fieldsOf(update.content).text);
    const notice = said && this.#dialect.notice?.exec(said);
    if (notice) {
      this.#running.failure ??= notice.groups?.failure;
      return;
    }
    if (showsWork(update)) take(this.#running);
    this.#updates.report(update, !this.#process.working);
  }
}

function blocksOf(text: string, images: Image[] = []): ContentBlock[] {
  return [
    { type: 'text', text },
    ...images.map(({ mediaType, base64 }): ContentBlock => ({
      type: 'image',
      mimeType: mediaType,
      data: base64,
    })),
  ];
}

function take(running: Running): void {
  running.taken?.();
  running.taken = undefined;
}

function showsWork({ sessionUpdate }: Fields): boolean {
  return /^(agent_|tool_call|plan)/.test(String(sessionUpdate));
}
