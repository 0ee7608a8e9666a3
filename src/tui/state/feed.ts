import type { AgentEvent } from '../../protocol/event.ts';
import { reduce } from './reduce.ts';
import type { State, Store } from './store.ts';
import { TranscriptWriter } from './transcript-writer.ts';

/** A frame costs about the same however little it adds, so streamed output is applied this often at most. */
const BATCH_MS = 75;

/** Carries events into the store: streamed output in batches, everything else at once, all in order. */
export class Feed {
  readonly #store: Store;
  readonly #writer: TranscriptWriter;
  #pending: AgentEvent[] = [];
  #cooldown: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
    this.#writer = new TranscriptWriter(
      () => store.getState().size.columns,
      () => this.flush(),
    );
  }

  push(event: AgentEvent): void {
    this.#pending.push(event);
    if (event.type !== 'delta' && event.type !== 'tool-progress') this.flush();
    else if (!this.#cooldown) this.#flushBatch();
  }

  print(rows: string[]): void {
    this.#writer.note(rows);
    this.flush();
  }

  /** Applies the waiting events, and lays the reply's tail out for the current width. */
  flush(): void {
    const now = Date.now();
    const state: State = { ...this.#store.getState() };
    for (const event of this.#pending.splice(0)) {
      Object.assign(state, reduce(state, event, now));
      this.#writer.write(event);
    }
    const { rows, tail } = this.#writer.take();
    if (rows.length > 0) state.transcript = [...state.transcript, rows.join('\n')];
    this.#store.setState({ ...state, replyTail: tail });
  }

  /** Moves a half-streamed reply into the transcript, so that it stays on screen after baton exits. */
  close(): void {
    clearTimeout(this.#cooldown);
    this.flush();
    this.#writer.finishReply();
    this.flush();
  }

  #flushBatch(): void {
    this.#cooldown = undefined;
    if (this.#pending.length === 0) return;
    this.flush();
    this.#cooldown = setTimeout(() => this.#flushBatch(), BATCH_MS).unref();
  }
}
