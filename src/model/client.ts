import type { Endpoint } from '../protocol/endpoint.ts';
import { ContextOverflowError } from '../protocol/errors.ts';
import type { Model, ModelReply, ModelRequest } from '../protocol/model.ts';
import { claimFreshId } from './calls.ts';
import { ContextWindow } from './context-window.ts';
import { Refusals } from './extras.ts';
import { ATTEMPTS, diagnose, type Failure } from './failure.ts';
import { createHttp } from './http.ts';
import { toCallOptions } from './prompt.ts';
import { PROVIDERS } from './providers/list.ts';
import type { Connection } from './providers/provider.ts';
import { identify, storeReplay } from './replay.ts';
import { collectReply } from './reply.ts';
import { withRetries } from './retry.ts';
import { estimateRequestTokens } from './tokens.ts';

/** No server loads a model with less, so a shorter request was not cut, whatever count comes back. */
const SMALLEST_WINDOW = 2048;
const ASK_WINDOW_MS = 1000;

/** Calls one endpoint, and remembers what it finds out about it. */
export class ModelClient implements Model {
  readonly name: string;
  readonly #connection: Connection;
  readonly #env: NodeJS.ProcessEnv;
  readonly #window: ContextWindow;
  /** Outlives compaction, which takes earlier calls out of requests. */
  readonly #callIds = new Set<string>();
  readonly #refusals = new Refusals();
  #warnedOfCut = false;

  constructor(endpoint: Endpoint, env: NodeJS.ProcessEnv) {
    this.name = endpoint.model;
    this.#env = env;
    this.#connection = { endpoint, http: createHttp(env), refused: this.#refusals.extras };
    this.#window = new ContextWindow(identify(endpoint), endpoint.contextWindow, async () =>
      (await PROVIDERS[endpoint.provider]()).loadedWindow(
        this.#connection,
        AbortSignal.timeout(ASK_WINDOW_MS),
      ),
    );
  }

  contextWindow(): Promise<number> {
    return this.#window.size();
  }

  async generate(request: ModelRequest): Promise<ModelReply> {
    const reply = await withRetries(
      () => this.#attempt(request),
      (thrown) => this.#judge(thrown, request),
      request,
    );
    await this.#window.noteReply();
    for (const item of request.items) {
      if (item.type === 'assistant') for (const call of item.calls) this.#callIds.add(call.id);
    }
    const calls = reply.calls.map((call) => ({ ...call, id: claimFreshId(call.id, this.#callIds) }));
    return { ...reply, calls, warning: this.#warnOfCut(request, reply) };
  }

  async #attempt(request: ModelRequest): Promise<ModelReply> {
    const { endpoint } = this.#connection;
    const provider = await PROVIDERS[endpoint.provider]();
    const { extras, staleReplays } = this.#refusals;
    const place = provider.imagesInResults ? 'in results' : 'after results';
    const options = toCallOptions(request, {
      endpoint,
      staleReplays,
      images: extras.has('images') ? 'none' : place,
    });
    const stream = await provider.stream(this.#connection, options);
    const { reply, replayable } = await collectReply(stream.parts, request.onDelta);
    return { ...reply, replay: storeReplay(stream.keep(replayable), endpoint) };
  }

  #judge(thrown: unknown, { items }: ModelRequest): Failure {
    const failure = diagnose(thrown, this.#connection.endpoint, this.#env);
    const { error, blamed } = failure;
    if (error instanceof ContextOverflowError && error.window) this.#window.enforce(error.window);
    const reason = blamed && this.#refusals.giveUp(blamed, items);
    return reason ? { error, retry: { reason, attempts: ATTEMPTS, afterMs: 0 } } : failure;
  }

  /** Ollama drops the start of a request that does not fit, and says so only through its count. */
  #warnOfCut(request: ModelRequest, { usage }: ModelReply): string | undefined {
    if (!usage || this.#warnedOfCut || this.#connection.endpoint.provider !== 'openai-compatible')
      return undefined;
    const sent = estimateRequestTokens(request);
    if (sent < SMALLEST_WINDOW * 2 || usage.inputTokens > sent / 2) return undefined;
    this.#warnedOfCut = true;
    return (
      `The server read ${usage.inputTokens} of about ${sent} tokens sent, so the request was probably truncated. ` +
      'Load the model with a larger context (OLLAMA_CONTEXT_LENGTH, for Ollama), or set context_window to its real size.'
    );
  }
}
