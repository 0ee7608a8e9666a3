import { createStore } from 'zustand/vanilla';
import type { AgentEvent } from '../protocol/event.ts';
import { EMPTY_VIEW, reduceView } from '../protocol/session-view.ts';
import { PANELS } from './layout.tsx';
import { INITIAL_TRANSCRIPT } from './panels/transcript/state.ts';
import { eventsToPrint } from './panels/transcript/replay.ts';
import { TranscriptWriter } from './panels/transcript/writer.ts';
import type { Size, TuiState, TuiStore } from './state.ts';

export function createTuiStore(size: Size): TuiStore {
  const shared = { size, view: EMPTY_VIEW, overlay: undefined, hint: undefined, ticks: 0 };
  const screenCommands = PANELS.flatMap(({ commands = [] }) => commands);
  return createStore<TuiState>(() =>
    Object.assign(shared, { screenCommands }, INITIAL_TRANSCRIPT, ...PANELS.map(({ initial }) => initial)),
  );
}

/** The state after an event. Every panel's reducer sees the state as it was before. */
export function reduce(state: TuiState, event: AgentEvent, now: number): TuiState {
  const changes = PANELS.map((panel) => panel.reduce?.(state, event, now));
  return Object.assign({ ...state, view: reduceView(state.view, event) }, ...changes);
}

/** A frame costs about the same however little it adds, so streamed output is applied this often at most. */
const BATCH_MS = 75;
/** The pause starts at this and doubles, so that the first words are not held up. */
const FIRST_PAUSE_MS = 4;

/** Carries events into the store: streamed output in batches, everything else at once, all in order. */
export class EventBatcher {
  readonly #store: TuiStore;
  readonly #writer: TranscriptWriter;
  #pending: AgentEvent[] = [];
  #pauseMs = FIRST_PAUSE_MS;
  #nextBatchAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(store: TuiStore) {
    this.#store = store;
    this.#writer = new TranscriptWriter(
      () => store.getState().size.columns,
      () => this.flush(),
    );
  }

  push(event: AgentEvent): void {
    this.#pending.push(event);
    if (event.type === 'item') this.#pauseMs = FIRST_PAUSE_MS;
    if (event.type !== 'delta' && event.type !== 'tool-progress') return this.flush();
    if (this.#timer) return;
    const wait = this.#nextBatchAt - performance.now();
    if (wait > 0) this.#timer = setTimeout(() => this.#flushBatch(), wait).unref();
    else this.#flushBatch();
  }

  print(rows: string[]): void {
    this.#writer.note(rows);
    this.flush();
  }

  /** Applies the waiting events, and lays the reply's tail out for the current width. */
  flush(): void {
    const now = Date.now();
    let state = this.#store.getState();
    for (const event of this.#pending.splice(0)) {
      for (const piece of eventsToPrint(state.view, event)) this.#writer.write(piece);
      state = reduce(state, event, now);
    }
    const { rows, tail } = this.#writer.take();
    const transcript = rows.length > 0 ? [...state.transcript, rows.join('\n')] : state.transcript;
    this.#store.setState({ ...state, transcript, replyTail: tail });
  }

  /** Moves a half-streamed reply into the transcript, so that it stays on screen after baton exits. */
  close(): void {
    clearTimeout(this.#timer);
    this.flush();
    this.#writer.finishReply();
    this.flush();
  }

  #flushBatch(): void {
    this.#timer = undefined;
    if (this.#pending.length === 0) return;
    this.flush();
    this.#nextBatchAt = performance.now() + this.#pauseMs;
    this.#pauseMs = Math.min(this.#pauseMs * 2, BATCH_MS);
  }
}
