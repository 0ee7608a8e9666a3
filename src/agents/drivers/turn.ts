/** How long an interrupted agent has to come to rest before its process is ended. */
const INTERRUPT_MS = 5000;
/** A slow build or a long think is silent too, so this only earns a warning. */
export const QUIET_MINUTES = 3;

/** Why a turn failed, for the endings that agents report like any other. */
export const UNFINISHED = {
  outputLimit: 'The reply stopped at the output limit, unfinished. Ask it to continue.',
  contextWindow:
    'The reply filled the context window, unfinished. Compact the conversation, or start a new one.',
  stepLimit: 'It reached its limit of steps for one turn. Ask it to continue.',
  refused: 'The model declined to go on. Reword the request, or use another model.',
  cancelled: 'It cancelled the turn before it had finished. Ask it to continue.',
};

export interface TurnSteps {
  /** Sends the prompt. A rejection fails the turn. */
  start(): unknown;
  /** Asks the agent to stop. The driver still ends the turn, when the agent is at rest. */
  interrupt(): unknown;
}

interface TurnWatchers {
  onQuiet(): void;
  onIgnoredInterrupt(): void;
}

/** One turn of another agent, which settles however the agent behaves. */
export class DriverTurn {
  readonly #outcome = Promise.withResolvers<Error | undefined>();
  readonly #over = new AbortController();
  readonly #signal: AbortSignal;
  readonly #watchers: TurnWatchers;
  #quiet: NodeJS.Timeout | undefined;
  #force: NodeJS.Timeout | undefined;

  constructor(signal: AbortSignal, watchers: TurnWatchers) {
    this.#signal = signal;
    this.#watchers = watchers;
  }

  /** Aborted once the turn is interrupted or has ended. */
  get over(): AbortSignal {
    return this.#over.signal;
  }

  async run(steps: TurnSteps): Promise<void> {
    const interrupt = (): void => {
      this.#force = setTimeout(this.#watchers.onIgnoredInterrupt, INTERRUPT_MS);
      // A refusal usually means that the turn has just ended. If not, force follows.
      attempt(steps.interrupt).catch(() => {});
      this.#over.abort();
    };
    this.#signal.addEventListener('abort', interrupt, { once: true });
    this.heard();
    attempt(steps.start).catch((error: Error) => this.end(error));

    const failure = await this.#outcome.promise;
    this.#signal.removeEventListener('abort', interrupt);
    clearTimeout(this.#quiet);
    clearTimeout(this.#force);
    this.#signal.throwIfAborted();
    if (failure) throw failure;
  }

  /** Starts the wait for a sign of life again. */
  heard(): void {
    clearTimeout(this.#quiet);
    if (!this.over.aborted) this.#quiet = setTimeout(this.#watchers.onQuiet, QUIET_MINUTES * 60_000);
  }

  end(failure?: Error): void {
    this.#outcome.resolve(failure);
    this.#over.abort();
  }
}

async function attempt(step: () => unknown): Promise<void> {
  await step();
}
