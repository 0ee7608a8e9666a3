const DEFAULT_WINDOW = 128_000;

type Ask = () => Promise<number | undefined>;

/** The best that is known of a model's window: the setting, else the server's word, else a common size. */
export class ContextWindow {
  readonly #setting: number | undefined;
  readonly #ask: Ask;
  #answer: Promise<number | undefined> | undefined;
  #enforced: number | undefined;
  #loaded = false;

  constructor(setting: number | undefined, ask: Ask) {
    this.#setting = setting;
    this.#ask = ask;
  }

  async size(): Promise<number> {
    if (this.#enforced) return Math.min(this.#enforced, this.#setting ?? Infinity);
    if (this.#setting) return this.#setting;
    this.#answer ??= this.#ask().catch(() => undefined);
    return (await this.#answer) ?? DEFAULT_WINDOW;
  }

  /** The server named this size as it refused a request, so no larger one can be right. */
  enforce(size: number): void {
    this.#enforced = size;
  }

  /** Ollama and LM Studio load a model on its first request, and only then know. So ask once more. */
  async noteReply(): Promise<void> {
    if (this.#loaded) return;
    this.#loaded = true;
    if ((await this.#answer) === undefined) this.#answer = undefined;
  }
}
