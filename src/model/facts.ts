import { isHosted } from '../config/presets.ts';
import type { Endpoint, ReasoningEffort } from '../protocol/endpoint.ts';
import type { ModelReply, ModelRequest } from '../protocol/model.ts';
import { askServer } from './ask-server.ts';
import type { Http } from './http.ts';
import { type ModelSpec, UNLOADED_WINDOW } from './model-spec.ts';
import { identify } from './replay.ts';
import { howToEnlargeWindow, shortcomingsOf } from './shortcomings.ts';
import { estimateRequestTokens } from './tokens.ts';
import { type TokenCount, tokenCountOf, wasTruncated } from './truncation.ts';

const DEFAULT_WINDOW = 128_000;
/** The first request waits for the answer. */
const ASK_MS = 1000;
const ASK_AGAIN_MS = 3000;

/** Shared, so that a later session need not overflow to find out again. */
const enforcedWindows = new Map<string, number>();

/** What shapes a request. Absent means unknown. */
export interface Facts extends Pick<ModelSpec, 'vision' | 'reasoning' | 'adaptiveThinking'> {
  /** The output limit to send, if any. */
  maxOutputTokens?: number;
  /** The effort to send, if any. */
  reasoningEffort?: ReasoningEffort;
}

/** Finds out what one model can take: from the settings, else from the server, else from the catalogue. */
export class FactFinder {
  readonly #endpoint: Endpoint;
  readonly #http: Http;
  #found: Promise<{ stated: ModelSpec; spec: ModelSpec }> | undefined;
  #hasReplied = false;
  #lastCount: TokenCount | undefined;
  readonly #toldShortcomings = new Set<string>();
  #warnedOfTruncation = false;

  constructor(endpoint: Endpoint, http: Http) {
    this.#endpoint = endpoint;
    this.#http = http;
  }

  async known(): Promise<Facts> {
    const { provider, maxOutputTokens, reasoningEffort } = this.#endpoint;
    const { outputLimit, needsEffort, vision, reasoning, adaptiveThinking } = (await this.#find()).spec;
    const isMessagesApi = provider === 'anthropic';
    return {
      maxOutputTokens:
        maxOutputTokens ?? (isMessagesApi ? requiredLimit(reasoningEffort, outputLimit) : undefined),
      reasoningEffort: reasoningEffort ?? (needsEffort && !isMessagesApi ? 'medium' : undefined),
      vision,
      reasoning,
      adaptiveThinking,
    };
  }

  async window(): Promise<number> {
    const { contextWindow } = this.#endpoint;
    const enforced = enforcedWindows.get(identify(this.#endpoint));
    if (enforced) return Math.min(enforced, contextWindow ?? Infinity);
    if (contextWindow) return contextWindow;
    const { window, runtime } = (await this.#find()).spec;
    return window ?? (runtime && !this.#hasReplied ? UNLOADED_WINDOW : DEFAULT_WINDOW);
  }

  /** The server named this size as it refused a request, so no larger one can be right. */
  enforceWindow(size: number): void {
    enforcedWindows.set(identify(this.#endpoint), size);
  }

  /** Warns of what the server has already told, since the reply may take minutes or never come. */
  async noteRequest(request: ModelRequest): Promise<void> {
    const { stated } = await this.#find();
    if (request.onWarning) for (const text of this.#shortcomings(request, stated)) request.onWarning(text);
  }

  /** The model may have been loaded all the same, and be the cause. */
  async noteFailure(request: ModelRequest): Promise<void> {
    if (!request.onWarning || request.signal.aborted) return;
    await this.#askAgain();
    await this.noteRequest(request);
  }

  /** Returns a warning for the user, each kind once. */
  async noteReply(request: ModelRequest, { usage }: Pick<ModelReply, 'usage'>): Promise<string | undefined> {
    await this.#askAgain();
    this.#hasReplied = true;
    const { stated } = await this.#find();
    const shortcomings = this.#shortcomings(request, stated);
    const truncation = usage && this.#truncation(tokenCountOf(request, usage.inputTokens), stated);
    if (!truncation) return shortcomings.join('\n') || undefined;
    const remedy = howToEnlargeWindow(stated);
    const isRemedyGiven = shortcomings.some((text) => text.endsWith(remedy));
    return [isRemedyGiven ? truncation : `${truncation} ${remedy}`, ...shortcomings].join('\n');
  }

  #shortcomings({ system, tools }: ModelRequest, stated: ModelSpec): string[] {
    // A request without tools, such as one for a summary, says nothing of the session's needs.
    if (tools.length === 0) return [];
    const window = enforcedWindows.get(identify(this.#endpoint)) ?? stated.window;
    const preamble = estimateRequestTokens({ system, tools, items: [] });
    const found = shortcomingsOf(this.#endpoint, { ...stated, window }, preamble);
    const untold = found.filter((text) => !this.#toldShortcomings.has(text));
    for (const text of untold) this.#toldShortcomings.add(text);
    return untold;
  }

  #truncation(counted: TokenCount, { window, tools, runtime }: ModelSpec): string | undefined {
    const before = this.#lastCount;
    this.#lastCount = counted;
    const mayTruncate =
      runtime || (this.#endpoint.provider === 'openai-compatible' && !isHosted(this.#endpoint));
    // A template without tools lowers the count too, and has a warning of its own.
    if (this.#warnedOfTruncation || !mayTruncate || tools === false) return undefined;
    if (!wasTruncated(counted, before, window)) return undefined;
    this.#warnedOfTruncation = true;
    const [read, sent] = [counted.read, counted.sent].map((count) => count.toLocaleString('en-US'));
    return `The server read ${read} of about ${sent} tokens sent, so the request was probably truncated.`;
  }

  #find(): Promise<{ stated: ModelSpec; spec: ModelSpec }> {
    return (this.#found ??= this.#ask(ASK_MS));
  }

  /** A local server loads a model for its first request, and only then knows the window. */
  async #askAgain(): Promise<void> {
    if (this.#hasReplied || isHosted(this.#endpoint) || (await this.#find()).stated.window) return;
    this.#found = this.#ask(ASK_AGAIN_MS);
  }

  async #ask(waitMs: number): Promise<{ stated: ModelSpec; spec: ModelSpec }> {
    const stated = await askServer(this.#endpoint, this.#http, AbortSignal.timeout(waitMs));
    // What a local server has loaded need not be what the maker published under that name.
    if (stated.runtime) return { stated, spec: stated };
    const published = await (await import('./catalogue.ts')).lookUp(this.#endpoint.model);
    const given = Object.entries(stated).filter(([, value]) => value !== undefined);
    return { stated, spec: { ...published, ...Object.fromEntries(given) } };
  }
}

/** The Messages API insists on a limit. 32,000 holds a long file; the highest efforts think for as long again. */
function requiredLimit(effort: ReasoningEffort | undefined, most: number | undefined): number {
  const wanted = most && (effort === 'xhigh' || effort === 'max') ? 64_000 : 32_000;
  return Math.min(wanted, most ?? Infinity);
}
