import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import type { DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { AgentProcess } from '../agent-process.ts';

const METHOD_NOT_FOUND = -32601;

interface AppServerHandlers {
  onNotification(method: string, params: Fields): void;
  /** Resolves with the result, or with nothing for a method that baton does not serve. */
  onRequest(method: string, params: Fields, withdrawn: AbortSignal): Promise<Fields | undefined>;
}

/** JSON-RPC with `codex app-server`. Every request that it makes gets an answer. */
export class AppServer {
  readonly process: AgentProcess;
  readonly #handlers: AppServerHandlers;
  readonly #unanswered = new Map<unknown, AbortController>();
  readonly #lists = new Map<unknown, PromiseWithResolvers<Fields[]>>();

  constructor(terms: DriverTerms, listener: DriverListener, loginHint: string, handlers: AppServerHandlers) {
    this.#handlers = handlers;
    this.process = new AgentProcess(
      {
        name: 'Codex',
        loginHint,
        args: ['app-server'],
        onMessage: (message) => this.#receive(message),
      },
      terms,
      listener,
    );
  }

  async call(method: string, params: Fields): Promise<Fields> {
    const { result, error } = await this.process.request((id) => ({ id, method, params }));
    if (error) throw new Error(stringOf(fieldsOf(error).message) ?? `It refused ${method}.`);
    return fieldsOf(result);
  }

  /** Asks for a list that baton can do without, and so is empty if refused. The method serves as the request's id. */
  list(method: string, params: Fields): Promise<Fields[]> {
    const list = this.#lists.get(method) ?? Promise.withResolvers<Fields[]>();
    if (!this.#lists.has(method)) this.process.write({ id: method, method, params });
    this.#lists.set(method, list);
    return list.promise;
  }

  #settle(response: Fields): void {
    this.#lists.get(response.id)?.resolve(listOf(fieldsOf(response.result).data));
    if (!this.#lists.delete(response.id)) this.process.reply(response.id, response);
  }

  #receive(message: Fields): void {
    const method = stringOf(message.method);
    const params = fieldsOf(message.params);
    if (!method) this.#settle(message);
    else if (message.id !== undefined) void this.#answer(message.id, method, params);
    else if (method === 'serverRequest/resolved') this.#unanswered.get(params.requestId)?.abort();
    else this.#handlers.onNotification(method, params);
  }

  async #answer(id: unknown, method: string, params: Fields): Promise<void> {
    const withdrawal = new AbortController();
    this.#unanswered.set(id, withdrawal);
    const result = await this.#handlers.onRequest(method, params, withdrawal.signal).catch(() => undefined);
    this.#unanswered.delete(id);
    if (withdrawal.signal.aborted) return;
    const error = { code: METHOD_NOT_FOUND, message: `baton cannot answer ${method}.` };
    this.process.write(result ? { id, result } : { id, error });
  }
}
