import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Terminal } from '../protocol/agent.ts';
import { UserError } from '../system/errors.ts';
import type { RenderedApp, renderApp } from './app.tsx';
import { drawFirstFrames } from './first-frames.ts';
import { cursorUp, ERASE_DOWN, inWholeFrames } from './ink/whole-frames.ts';
import { Keyboard } from './input/keyboard.ts';
import type { Key } from './input/keys.ts';
import type { Size, TuiStore } from './state.ts';
import { widthOf } from './text/layout.ts';
import type { Drawing } from './text/rows.ts';

export interface Streams {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
}

interface Listeners {
  onKey(key: Key): void;
  onResize(): void;
  onError(error: unknown): void;
}

export function sizeOf(stdout: NodeJS.WriteStream): Size {
  return { columns: stdout.columns || 80, rows: stdout.rows || 24 };
}

/** Holds the terminal, with Ink drawing on it and the keyboard reading it, and gives it back as it was. */
export class Screen implements Terminal {
  readonly #store: TuiStore;
  readonly #streams: Streams;
  readonly #listeners: Listeners;
  readonly #keyboard: Keyboard;
  #loading: Promise<void> | undefined;
  #render: typeof renderApp | undefined;
  #ink: RenderedApp | undefined;
  #frame: Drawing = { rows: [] };
  #state: 'held' | 'suspended' | 'closed' = 'held';

  constructor(store: TuiStore, streams: Streams, listeners: Listeners) {
    this.#store = store;
    this.#streams = streams;
    this.#listeners = listeners;
    this.#keyboard = new Keyboard(streams.stdin, streams.stdout, listeners.onKey);
  }

  /** Whether the keys, and so the signals that they raise, are another program's. */
  get isSuspended(): boolean {
    return this.#state === 'suspended';
  }

  /** Draws the first frame and reads keys before it returns. Resolves once Ink has taken over. */
  open(): Promise<void> {
    this.#keyboard.start();
    return (this.#loading = this.#loadInk());
  }

  async #loadInk(): Promise<void> {
    const stopDrawing = drawFirstFrames(this.#store, this.#streams.stdout);
    // Keys that were typed ahead are echoed first.
    await nextTurn();
    this.#render = (await import('./app.tsx')).renderApp;
    const erase = stopDrawing();
    if (this.#state === 'held') this.#mount(erase);
  }

  #mount(eraseFirst?: string): void {
    const { stdin, stdout } = this.#streams;
    this.#keyboard.start();
    // Ahead of Ink's own listener, which would redraw the old rows at the new width.
    stdout.prependListener('resize', this.#resize);
    this.#measure();
    this.#ink = this.#render?.(
      { store: this.#store, onFrame: this.#remember },
      {
        stdin,
        stdout: inWholeFrames(stdout, eraseFirst),
        interactive: Boolean(stdout.isTTY),
        exitOnCtrlC: false,
        incrementalRendering: true,
        // Ink's patch of the console is one for the process, and two screens would leave it with no methods.
        patchConsole: stdout === process.stdout,
      },
    );
    this.#ink?.waitUntilExit().catch(this.#listeners.onError);
  }

  async suspend<Result>(run: () => Promise<Result>): Promise<Result> {
    if (!this.#render) await this.#loading;
    if (this.#state !== 'held') throw new UserError('The terminal is in use. Try again once it is back.');
    this.#state = 'suspended';
    this.#release();
    try {
      // Node stops reading a paused stdin only a turn later, and until then would take the other program's keys.
      await nextTurn();
      this.#streams.stdin.pause();
      await nextTurn();
      return await run();
    } finally {
      if (this.isSuspended) {
        this.#state = 'held';
        // Only the foreground job hears of a resize, so Node has to measure the window again.
        process.emit('SIGWINCH');
        this.#mount();
      }
    }
  }

  close(): void {
    this.#state = 'closed';
    this.#release();
  }

  /** Prints what is finished and erases the live region. What comes later waits in the store. */
  #release(): void {
    const ink = this.#ink;
    if (!ink) return this.#keyboard.stop();
    this.#ink = undefined;
    this.#streams.stdout.off('resize', this.#resize);
    try {
      ink.rerender({ store: this.#store });
      // Even an empty frame takes a row, which each suspension would leave in the scrollback.
      ink.clear();
      ink.unmount();
      this.#store.setState({ transcript: [] });
    } finally {
      this.#keyboard.stop();
    }
  }

  #measure(): void {
    this.#store.setState({ size: sizeOf(this.#streams.stdout) });
    this.#listeners.onResize();
  }

  readonly #remember = (frame: Drawing): void => {
    this.#frame = frame;
  };

  /** A narrowed terminal rewraps the live region onto more rows than Ink knows to erase. */
  readonly #resize = (): void => {
    const { stdout } = this.#streams;
    const extra = rowsGainedAboveCursor(
      this.#frame,
      this.#store.getState().size.columns,
      sizeOf(stdout).columns,
    );
    stdout.write(cursorUp(extra));
    this.#ink?.clear();
    stdout.write(ERASE_DOWN);
    this.#measure();
    this.#ink?.rerender({ store: this.#store, onFrame: this.#remember });
  };
}

function rowsGainedAboveCursor({ rows, cursor }: Drawing, before: number, after: number): number {
  const gained = (cells: number): number => Math.max(0, Math.ceil(Math.min(cells, before) / after) - 1);
  return rows.slice(0, cursor?.y).reduce((sum, row) => sum + gained(widthOf(row)), gained(cursor?.x ?? 0));
}
