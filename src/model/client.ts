import type { Endpoint } from '../protocol/endpoint.ts';
import { ContextOverflowError } from '../protocol/errors.ts';
import type { Model, ModelReply, ModelRequest } from '../protocol/model.ts';
import { claimFreshId } from './calls.ts';
import { Refusals } from './extras.ts';
import { FactFinder } from './facts.ts';
import { ATTEMPTS, diagnose, type Failure } from './failure.ts';
import { createHttp } from './http.ts';
import { toCallOptions } from './prompt.ts';
import { PROVIDERS } from './providers/list.ts';
import type { Connection } from './providers/provider.ts';
import { storeReplay } from './replay.ts';
import { collectReply } from './reply.ts';
import { withRetries } from './retry.ts';

/** Calls one endpoint, and remembers what it finds out about it. */
export class ModelClient implements Model {
  readonly name: string;
  readonly #connection: Omit<Connection, 'facts'>;
  readonly #env: NodeJS.ProcessEnv;
  readonly #facts: FactFinder;
  /** Outlives compaction, which takes earlier calls out of requests. */
  readonly #callIds = new Set<string>();
  readonly #refusals = new Refusals();

  constructor(endpoint: Endpoint, env: NodeJS.ProcessEnv) {
    this.name = endpoint.model;
    this.#env = env;
    this.#connection = { endpoint, http: createHttp(env), refused: this.#refusals.extras };
    this.#facts = new FactFinder(endpoint, this.#connection.http);
  }

  contextWindow(): Promise<number> {
    return this.#facts.window();
  }

  async generate(request: ModelRequest): Promise<ModelReply> {
    const reply = await withRetries(
      () => this.#attempt(request),
      (thrown) => this.#judge(thrown, request),
      request,
    );
    for (const item of request.items) {
      if (item.type === 'assistant') for (const call of item.calls) this.#callIds.add(call.id);
    }
    const calls = reply.calls.map((call) => ({ ...call, id: claimFreshId(call.id, this.#callIds) }));
    return { ...reply, calls, warning: await this.#facts.noteReply(request, reply) };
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
    const stream = await provider.stream({ ...this.#connection, facts: await this.#facts.known() }, options);
    const { reply, replayable } = await collectReply(stream.parts, request.onDelta);
    return { ...reply, replay: storeReplay(stream.keep(replayable), endpoint) };
  }

  #judge(thrown: unknown, { items }: ModelRequest): Failure {
    const failure = diagnose(thrown, this.#connection.endpoint, this.#env);
    const { error, blamed } = failure;
    if (error instanceof ContextOverflowError && error.window) this.#facts.enforceWindow(error.window);
    const reason = blamed && this.#refusals.giveUp(blamed, items);
    return reason ? { error, retry: { reason, attempts: ATTEMPTS, afterMs: 0 } } : failure;
  }
}
