import { type Fields, fieldsOf, stringOf, textsOf } from '../../../system/fields.ts';
import type { DriverConnection, Driver, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { allowRulesWarning } from './allow-rules.ts';
import { AppServer } from './app-server.ts';
import { describeError, Feed } from './feed.ts';
import { Questions } from './questions.ts';
import { openThread } from './thread.ts';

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
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #server: AppServer;
  readonly #feed: Feed;
  readonly #questions: Questions;
  #threadId: string | undefined;
  /** The running turn's id, which is known a moment after the turn is asked for. */
  #turnId: PromiseWithResolvers<unknown> | undefined;
  /** Follow-ups that were sent and have not yet appeared in the thread. */
  #unread: { text: string; read: PromiseWithResolvers<boolean> }[] = [];

  constructor(terms: DriverTerms, listener: DriverListener, loginHint: string) {
    this.#terms = terms;
    this.#listener = listener;
    this.#feed = new Feed(terms, listener);
    this.#questions = new Questions(terms, (request, withdrawn) =>
      this.#server.process.approve(request, withdrawn),
    );
    this.#server = new AppServer(terms, listener, loginHint, {
      onRequest: (method, params, withdrawn) => this.#questions.answer(method, params, withdrawn),
      onNotification: (method, params) => {
        this.#questions.observe(method, params);
        // Its own sub-agents report here too, under their own threads.
        if (!this.#threadId || (params.threadId ?? this.#threadId) === this.#threadId)
          this.#notice(method, params);
      },
    });
  }

  async open(signal: AbortSignal): Promise<void> {
    const { id, path, model } = await this.#server.process.open(signal, () =>
      openThread(this.#server, this.#terms),
    );
    this.#threadId = id;
    this.#questions.noteThread({ id, path });
    this.#listener.session(id);
    if (model) this.#listener.model(model);
    const warning = await allowRulesWarning(this.#terms);
    if (warning) this.#listener.warn(warning);
  }

  async turn(text: string, taken: () => void, signal: AbortSignal): Promise<void> {
    const interrupt = async (): Promise<void> => {
      const turnId = await this.#turnId?.promise;
      if (turnId) await this.#server.call('turn/interrupt', { threadId: this.#threadId, turnId });
    };
    try {
      await this.#server.process.turn({ start: () => this.#start(text).then(taken), interrupt }, signal);
    } finally {
      this.#forgetTurn();
      for (const { read } of this.#unread.splice(0)) read.reject(new Error('The turn was cut short.'));
    }
  }

  /** Codex keeps a follow-up only in memory until its next step, so it counts as taken once it is in the thread. */
  steer(text: string): Promise<boolean> {
    const followUp = { text, read: Promise.withResolvers<boolean>() };
    this.#unread.push(followUp);
    void this.#offer(text).then((accepted) => {
      if (accepted) return;
      this.#unread = this.#unread.filter((each) => each !== followUp);
      followUp.read.resolve(false);
    });
    return followUp.read.promise;
  }

  close(): Promise<void> {
    return this.#server.process.close();
  }

  async #start(text: string): Promise<void> {
    this.#turnId = Promise.withResolvers();
    await this.#server.call('turn/start', { threadId: this.#threadId, input: inputOf(text) });
  }

  /** Codex refuses if that turn has ended, so a late follow-up never starts one of its own. */
  async #offer(text: string): Promise<boolean> {
    const expectedTurnId = await this.#turnId?.promise;
    if (!expectedTurnId || !this.#server.process.working) return false;
    const params = { threadId: this.#threadId, expectedTurnId, input: inputOf(text) };
    return this.#server.call('turn/steer', params).then(
      () => true,
      () => false,
    );
  }

  #notice(method: string, params: Fields): void {
    this.#feed.take(method, params);
    const item = fieldsOf(params.item);
    if (method === 'turn/started') this.#turnId?.resolve(fieldsOf(params.turn).id);
    else if (method === 'turn/completed') this.#finish(fieldsOf(params.turn));
    else if (method === 'item/started' && item.type === 'userMessage') this.#markRead(textsOf(item.content));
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

    if (status === 'failed') process.endTurn(describeError(error));
    else if (status !== 'completed') process.endTurn(`The turn was ${stringOf(status) ?? 'cut short'}.`);
    else process.endTurn();
  }

  #forgetTurn(): void {
    this.#turnId?.resolve(undefined);
    this.#turnId = undefined;
  }
}

function inputOf(text: string): Fields[] {
  return [{ type: 'text', text }];
}
