import type { Endpoint, ProviderName } from '../protocol/endpoint.ts';
import { ContextOverflowError } from '../system/errors.ts';
import type { Model, ModelCall, ModelReply, ModelRequest } from '../protocol/model.ts';
import type { Item } from '../protocol/transcript.ts';
import { allowanceIn } from './allowance.ts';
import { claimFreshId } from './calls.ts';
import type { Complaint } from './complaint.ts';
import { FactFinder } from './facts.ts';
import { diagnose, type ModelFailure } from './failure.ts';
import { createHttp, type Http } from './http.ts';
import { toCallOptions } from './prompt.ts';
import { orderOf, type ReplayPart, storeReplay } from './replay.ts';
import { collectReply } from './reply.ts';
import { withRetries } from './retry.ts';
import { BadReplyError } from './stream-error.ts';
import { Workarounds } from './workarounds.ts';
import type { Provider } from './providers/provider.ts';

/** Each is loaded on first use, with its SDK package. */
const PROVIDERS: Record<ProviderName, () => Promise<Provider>> = {
  'openai-compatible': async () => (await import('./providers/openai-compatible.ts')).openAiCompatible,
  openai: async () => (await import('./providers/openai.ts')).openAi,
  anthropic: async () => (await import('./providers/anthropic.ts')).anthropic,
};

/** The least that OpenAI takes. */
const PROBE_TOKENS = 16;

/** Calls one endpoint, and remembers what it finds out about it. */
export class ModelClient implements Model {
  readonly name: string;
  readonly #endpoint: Endpoint;
  readonly #env: NodeJS.ProcessEnv;
  readonly #http: Http;
  readonly #facts: FactFinder;
  readonly #workarounds = new Workarounds();
  /** Outlives compaction, which takes earlier calls out of requests. */
  readonly #callIds = new Set<string>();
  /** The latest message of whose images the user knows that they are left out. */
  #warnedOf: string | undefined;

  constructor(endpoint: Endpoint, env: NodeJS.ProcessEnv) {
    this.name = endpoint.model;
    this.#endpoint = endpoint;
    this.#env = env;
    this.#http = createHttp(env);
    this.#facts = new FactFinder(endpoint, this.#http);
  }

  contextWindow(): Promise<number> {
    return this.#facts.window();
  }

  async generate(request: ModelRequest): Promise<ModelReply> {
    await this.#facts.noteRequest(request);
    let { items } = request;
    const { reply, kept } = await withRetries(
      () => this.#attempt({ ...request, items }),
      (thrown) => {
        // The same request tends to get the same reply.
        if (thrown instanceof BadReplyError) items = [...request.items, reminderOf(thrown)];
        return this.#judge(thrown, request);
      },
      request,
    ).catch(async (error: unknown) => {
      await this.#facts.noteFailure(request);
      throw error;
    });
    const { calls, ownIds } = this.#withFreshIds(reply.calls, request.items);
    const replay = storeReplay([...kept, ...ownIds], this.#endpoint);
    return { ...reply, calls, replay, warning: await this.#facts.noteReply(request, reply) };
  }

  async #attempt(
    request: ModelRequest,
    outputLimit?: number,
  ): Promise<{ reply: ModelReply; kept: ReplayPart[] }> {
    const endpoint = this.#endpoint;
    const workarounds = this.#workarounds;
    const { refused, demands } = workarounds;
    const [provider, known] = await Promise.all([PROVIDERS[endpoint.provider](), this.#facts.known()]);
    const facts = refused.has('reasoning_effort') ? { ...known, reasoningEffort: undefined } : known;
    const place = provider.imagesInResults ? 'in results' : 'after results';
    const images = refused.has('images') || facts.vision === false ? 'none' : place;
    if (images === 'none') this.#warnOfImages(request);
    const http: Http = async (url, sent) => {
      const response = await this.#http(url, sent);
      request.onAllowance?.(allowanceIn(response.headers));
      return response;
    };
    const stream = await provider.stream(
      { endpoint, facts, http, refused, demands },
      {
        ...toCallOptions(request, { endpoint, workarounds, images }),
        maxOutputTokens: outputLimit ?? lowest(demands.maxOutputTokens, facts.maxOutputTokens),
        temperature: refused.has('temperature') ? undefined : endpoint.temperature,
        topP: refused.has('top_p') ? undefined : endpoint.topP,
      },
    );
    const { reply, replayable, blocks } = await collectReply(stream.parts, request);
    return { reply, kept: [...stream.keep(replayable), ...orderOf(blocks)] };
  }

  #warnOfImages(request: ModelRequest): void {
    const id = latestWithImages(request);
    if (!id || id === this.#warnedOf || !request.onWarning) return;
    this.#warnedOf = id;
    request.onWarning(`${this.name} takes no images, so it gets only your text. /model chooses another.`);
  }

  async #judge(thrown: unknown, request: ModelRequest): Promise<ModelFailure> {
    const failure = diagnose(thrown, this.#endpoint, this.#env);
    const { error, complaint, said } = failure;
    if (error instanceof ContextOverflowError && error.window) this.#facts.enforceWindow(error.window);
    const change =
      complaint &&
      (await this.#workarounds.answer(complaint, request, (content) =>
        this.#isRefused({ ...content, system: '', signal: request.signal, mayBeSilent: true }, complaint),
      ));
    if (!change) return failure;
    if (complaint.about === 'extra' && complaint.extra === 'images')
      this.#warnedOf = latestWithImages(request);
    if (change.warning) request.onWarning?.(`${change.warning}. The server said: ${said}.`);
    return { error, retry: { trouble: 'workaround', reason: change.reason, afterMs: 0 } };
  }

  async #isRefused(probe: ModelRequest, { about }: Complaint): Promise<boolean> {
    const judge = (thrown: unknown): ModelFailure => diagnose(thrown, this.#endpoint, this.#env);
    const attempt = (): Promise<boolean> =>
      this.#attempt(probe, PROBE_TOKENS).then(
        () => false,
        (thrown: unknown) => judge(thrown).complaint?.about === about || Promise.reject(thrown),
      );
    return withRetries(attempt, judge, probe);
  }

  /** An id that the transcript cannot use is replaced there, but the server is shown its own again. */
  #withFreshIds(received: ModelCall[], items: readonly Item[]): { calls: ModelCall[]; ownIds: ReplayPart[] } {
    for (const item of items) {
      if (item.type === 'assistant') for (const call of item.calls) this.#callIds.add(call.id);
    }
    const calls = received.map((call) => ({ ...call, id: claimFreshId(call.id, this.#callIds) }));
    const ownIds = received.flatMap(({ id }, index): ReplayPart[] =>
      id && !this.#callIds.has(id) ? [{ type: 'call', index, providerOptions: { server: { id } } }] : [],
    );
    return { calls, ownIds };
  }
}

function latestWithImages({ items }: ModelRequest): string | undefined {
  return items.findLast((item) => item.type === 'user' && item.images?.length)?.id;
}

function reminderOf({ fault }: BadReplyError): Item {
  const text = `Your last reply ${fault}, and was dropped. Go on with the task, or say how it ended.`;
  return { type: 'notice', id: 'reminder', at: 0, kind: 'notice', title: fault, text };
}

function lowest(first: number | undefined, second: number | undefined): number | undefined {
  return first && second ? Math.min(first, second) : (first ?? second);
}
