import type { Endpoint, ReasoningEffort } from '../protocol/endpoint.ts';
import type { ModelReply, ModelRequest } from '../protocol/model.ts';
import { ContextWindow } from './context-window.ts';
import { headersFor } from './headers.ts';
import type { Http } from './http.ts';
import { identify } from './replay.ts';
import { estimateRequestTokens } from './tokens.ts';

/** No server loads a model with less, so a shorter request was not cut, whatever count comes back. */
const SMALLEST_WINDOW = 2048;
const ASK_WINDOW_MS = 1000;

/** The first match holds. From GPT-5 on it is the limit on input that the whole family shares. */
const WINDOWS: [RegExp, number][] = [
  [/^gpt-.*-(chat|spark)|^gpt-4(o|-turbo)/, 128_000],
  [/^gpt-[5-9]/, 272_000],
  [/^gpt-4\.1/, 1_047_576],
  [/^o\d|^codex-mini/, 200_000],
  [/^gpt-4(-0|$)/, 8192],
  [/^gpt-3\.5/, 16_385],
];

/** What shapes a request. Absent means unknown. */
export interface Facts {
  /** The output limit to send, if any. */
  maxOutputTokens?: number;
  /** The effort to send, if any. */
  reasoningEffort?: ReasoningEffort;
  vision?: boolean;
}

/** Finds out what one model can take. */
export class FactFinder {
  readonly #endpoint: Endpoint;
  readonly #window: ContextWindow;
  #warnedOfCut = false;

  constructor(endpoint: Endpoint, http: Http) {
    this.#endpoint = endpoint;
    this.#window = new ContextWindow(identify(endpoint), endpoint.contextWindow, async () => {
      if (endpoint.provider === 'openai') return WINDOWS.find(([family]) => family.test(endpoint.model))?.[1];
      if (endpoint.provider === 'anthropic') {
        const version = (await import('./providers/claude-thinking.ts')).claudeVersion(endpoint.model);
        return version ? (version >= 4.6 ? 1_000_000 : 200_000) : undefined;
      }
      const { askLoadedWindow } = await import('./providers/loaded-window.ts');
      return askLoadedWindow(endpoint, http, {
        headers: headersFor(endpoint),
        signal: AbortSignal.timeout(ASK_WINDOW_MS),
      });
    });
  }

  async known(): Promise<Facts> {
    const { maxOutputTokens, reasoningEffort } = this.#endpoint;
    return { maxOutputTokens, reasoningEffort };
  }

  window(): Promise<number> {
    return this.#window.size();
  }

  enforceWindow(size: number): void {
    this.#window.enforce(size);
  }

  /** Returns a warning for the user. Ollama drops the start of a request that does not fit, and says so only through its count. */
  async noteReply(request: ModelRequest, { usage }: Pick<ModelReply, 'usage'>): Promise<string | undefined> {
    await this.#window.noteReply();
    if (!usage || this.#warnedOfCut || this.#endpoint.provider !== 'openai-compatible') return undefined;
    const sent = estimateRequestTokens(request);
    if (sent < SMALLEST_WINDOW * 2 || usage.inputTokens > sent / 2) return undefined;
    this.#warnedOfCut = true;
    return (
      `The server read ${usage.inputTokens} of about ${sent} tokens sent, so the request was probably truncated. ` +
      'Load the model with a larger context (OLLAMA_CONTEXT_LENGTH, for Ollama), or set context_window to its real size.'
    );
  }
}
