import { type Fields, fieldsOf, listOf, stringOf, textsOf } from '../../../system/fields.ts';
import type { Allowance } from '../../../protocol/allowance.ts';
import type { DriverConnection, Driver, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { Image } from '../../../protocol/transcript.ts';
import { allowRulesWarning } from './allow-rules.ts';
import { AppServer } from './app-server.ts';
import { Commands, inputOf } from './commands.ts';
import { describeError, Feed } from './feed.ts';
import { limitBehind, readAllowance } from './limits.ts';
import { Approvals } from './approvals.ts';
import { SubAgents } from './sub-agents.ts';
import { Terminals } from './terminals.ts';
import { openThread } from './thread.ts';
import { askUser } from './user-input.ts';

export function codexDriver(loginHint: string): Driver {
  return {
    async connect(terms, listener, signal) {
      const connection = new CodexConnection(terms, listener, loginHint);
      await connection.open(signal);
      return connection;
    },
  };
}

class CodexConnection implements DriverConnection {
  readonly takesImages = true;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #server: AppServer;
  readonly #feed: Feed;
  readonly #approvals: Approvals;
  readonly #commands: Commands;
  readonly #terminals: Terminals;
  readonly #subAgents: SubAgents;
  #threadId: string | undefined;
  #allowance: Allowance | undefined;
  /** Sent with the next prompt. Codex keeps it from then on. */
  #mode: Fields | undefined;
  /** What Codex has said in a turn that it began by itself, until baton joins that. */
  #held: [method: string, params: Fields][] | undefined;
  /** The running turn's id, which is known a moment after the turn is asked for. */
  #turnId: PromiseWithResolvers<unknown> | undefined;
  /** Follow-ups that were sent and have not yet appeared in the thread. */
  #unread: { text: string; read: PromiseWithResolvers<boolean> }[] = [];

  constructor(terms: DriverTerms, listener: DriverListener, loginHint: string) {
    this.#terms = terms;
    this.#listener = listener;
    this.#feed = new Feed(terms, listener);
    this.#approvals = new Approvals(terms, (request, withdrawn) =>
      this.#server.process.approve(request, withdrawn),
    );
    this.#server = new AppServer(terms, listener, loginHint, {
      onRequest: (method, params, withdrawn) =>
        method === 'item/tool/requestUserInput'
          ? this.#server.process.awaitUser(
              askUser(listOf(params.questions), async (question) => listener.ask?.(question, withdrawn)),
            )
          : this.#approvals.answer(method, params, withdrawn),
      onNotification: (method, params) => {
        this.#approvals.observe(method, params);
        this.#subAgents.take(method, params);
        // Its own sub-agents report here too, under their own threads.
        if (!this.#threadId || (params.threadId ?? this.#threadId) === this.#threadId)
          this.#notice(method, params);
      },
    });
    this.#commands = new Commands(this.#server, terms.workspace, listener);
    this.#terminals = new Terminals(this.#server, terms, listener);
    this.#subAgents = new SubAgents(this.#server, terms, listener);
  }

  async open(signal: AbortSignal): Promise<void> {
    const { id, path, model, effort } = await this.#server.process.open(signal, () =>
      openThread(this.#server, this.#terms),
    );
    this.#threadId = id;
    this.#approvals.noteThread({ id, path });
    this.#listener.session(id);
    if (model) this.#listener.model(model);
    // Its plan mode only instructs the model: the read-only sandbox enforces it. A resumed thread may have been left in it.
    const mode = this.#terms.approval === 'plan' ? 'plan' : this.#terms.resume && 'default';
    if (mode && model) this.#mode = { mode, settings: { model, reasoning_effort: effort } };
    void this.#commands.refresh();
    void this.#listModels();
    const warning = await allowRulesWarning(this.#terms);
    if (warning) this.#listener.warn(warning);
  }

  async turn(text: string, taken: () => void, signal: AbortSignal, images?: Image[]): Promise<void> {
    // A prompt joins a turn that Codex began by itself, unless that has ended.
    while (this.#held?.some(([method]) => method === 'turn/completed')) await this.follow(signal);
    await this.#run(() => this.#start(text, images).then(taken), signal);
  }

  async follow(signal: AbortSignal): Promise<void> {
    if (this.#held) await this.#run(() => {}, signal);
  }

  /** Codex asks the same in every mode, and a restart would end its background work. */
  async setMode(): Promise<void> {}

  async stopWork(id: string): Promise<void> {
    await Promise.all([this.#subAgents.stop(id), this.#terminals.stop(id, this.#threadId)]);
  }

  async #run(prompt: () => unknown, signal: AbortSignal): Promise<void> {
    const start = (): unknown => {
      const held = this.#held ?? [];
      this.#held = undefined;
      this.#turnId = Promise.withResolvers();
      for (const [method, params] of held) this.#notice(method, params);
      return prompt();
    };
    const interrupt = async (): Promise<void> => {
      const turnId = await this.#turnId?.promise;
      if (turnId) await this.#server.call('turn/interrupt', { threadId: this.#threadId, turnId });
    };
    try {
      await this.#server.process.turn({ start, interrupt }, signal);
    } finally {
      this.#forgetTurn();
      for (const { read } of this.#unread.splice(0)) read.reject(new Error('The turn was cut short.'));
    }
  }

  /** Codex keeps a follow-up only in memory until its next step, so it counts as taken once it is in the thread. */
  steer(text: string, images?: Image[]): Promise<boolean> {
    const followUp = { text, read: Promise.withResolvers<boolean>() };
    this.#unread.push(followUp);
    void this.#offer(inputOf(text, images)).then((accepted) => {
      if (accepted) return;
      this.#unread = this.#unread.filter((each) => each !== followUp);
      followUp.read.resolve(false);
    });
    return followUp.read.promise;
  }

  close(): Promise<void> {
    return this.#server.process.close();
  }

  async #start(text: string, images: Image[] | undefined): Promise<void> {
    const { method, params } = await this.#commands.requestFor(text, images);
    const collaborationMode = method === 'turn/start' ? this.#mode : undefined;
    await this.#server.call(method, { threadId: this.#threadId, ...params, collaborationMode });
    if (collaborationMode) this.#mode = undefined;
  }

  async #listModels(): Promise<void> {
    const models = await this.#server.list('model/list', {});
    this.#listener.models?.(
      models.map(({ model, displayName, description }) => ({
        id: String(model),
        label: String(displayName ?? model),
        detail: stringOf(description),
      })),
    );
  }

  /** Codex refuses if that turn has ended, so a late follow-up never starts one of its own. */
  async #offer(input: Fields[]): Promise<boolean> {
    const expectedTurnId = await this.#turnId?.promise;
    if (!expectedTurnId || !this.#server.process.working) return false;
    const params = { threadId: this.#threadId, expectedTurnId, input };
    return this.#server.call('turn/steer', params).then(
      () => true,
      () => false,
    );
  }

  #notice(method: string, params: Fields): void {
    if (method === 'turn/started' && !this.#turnId && !this.#held && this.#listener.woke) {
      this.#held = [[method, params]];
      return this.#listener.woke('Codex is going on by itself');
    }
    if (this.#held) return void this.#held.push([method, params]);
    this.#feed.take(method, params);
    this.#terminals.take(method, params);
    const item = fieldsOf(params.item);
    if (method === 'turn/started') this.#turnId?.resolve(fieldsOf(params.turn).id);
    else if (method === 'turn/completed') this.#finish(fieldsOf(params.turn));
    else if (method === 'account/rateLimits/updated') this.#noteAllowance(fieldsOf(params.rateLimits));
    else if (method === 'error' && params.willRetry)
      this.#server.process.noteRetry(describeError(params.error));
    else if (method === 'skills/changed') void this.#commands.refresh();
    else if (method === 'item/started' && item.type === 'userMessage') this.#markRead(textsOf(item.content));
  }

  /** An update may leave out what has not changed. */
  #noteAllowance(limits: Fields): void {
    this.#allowance = readAllowance(limits) ?? this.#allowance;
    this.#listener.allowance?.(this.#allowance);
  }

  #markRead(texts: string[]): void {
    for (const text of texts) {
      const at = this.#unread.findIndex((each) => each.text === text);
      if (at >= 0) this.#unread.splice(at, 1)[0]?.read.resolve(true);
    }
  }

  #finish({ status, error }: Fields): void {
    const { process } = this.#server;
    this.#forgetTurn();
    if (status === 'completed') for (const { read } of this.#unread.splice(0)) read.resolve(false);

    if (status === 'failed')
      process.endTurn(limitBehind(fieldsOf(error), this.#allowance) ?? describeError(error));
    else if (status !== 'completed') process.endTurn(`The turn was ${stringOf(status) ?? 'cut short'}.`);
    else process.endTurn();
  }

  #forgetTurn(): void {
    this.#turnId?.resolve(undefined);
    this.#turnId = undefined;
  }
}
