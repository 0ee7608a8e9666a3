const DEFAULT_WINDOW = 128_000;

/** Shared, so that a sub-agent or a later session need not overflow to find out again. */
const enforcedWindows = new Map<string, number>();

type Ask = () => Promise<number | undefined>;

/** The best that is known of a model's window: the setting, else the server's word, else a common size. */
export class ContextWindow {
  readonly #endpointId: string;
  readonly #setting: number | undefined;
  readonly #ask: Ask;
  #answer: Promise<number | undefined> | undefined;
  #loaded = false;

  constructor(endpointId: string, setting: number | undefined, ask: Ask) {
    this.#endpointId = endpointId;
    this.#setting = setting;
    this.#ask = ask;
  }

  async size(): Promise<number> {
    const enforced = enforcedWindows.get(this.#endpointId);
    if (enforced) return Math.min(enforced, this.#setting ?? Infinity);
    if (this.#setting) return this.#setting;
    this.#answer ??= this.#ask().catch(() => undefined);
    return (await this.#answer) ?? DEFAULT_WINDOW;
  }

  /** The server named this size as it refused a request, so no larger one can be right. */
  enforce(size: number): void {
    enforcedWindows.set(this.#endpointId, size);
  }

  /** Ollama and LM Studio load a model on its first request, and only then know. So ask once more. */
  async noteReply(): Promise<void> {
    if (this.#loaded) return;
    this.#loaded = true;
    if ((await this.#answer) === undefined) this.#answer = undefined;
  }
}
