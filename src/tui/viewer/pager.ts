import { Keyboard } from '../input/keyboard.ts';
import { chordOf, type Key } from '../input/keys.ts';
import { sizeOf, type Streams } from '../screen.ts';
import type { Size, TuiStore } from '../state.ts';
import { DETAILS_KEY } from '../text/item.ts';
import { fit, INDENT, spaced } from '../text/layout.ts';
import { dottedWithin, labelledRule } from '../text/rows.ts';
import { theme } from '../theme.ts';

export interface Pages {
  title: string;
  opensAt: 'start' | 'end';
  sections(width: number): string[][];
}

const HINTS = ['esc to close', '↑↓ to scroll', 'space, b to page', '←→ by section'];
/** The title and the hints. */
const FRAME_ROWS = 2;

/** A window onto sections of rows. */
class Pager {
  readonly #pages: Pages;
  #width = 0;
  #height = 0;
  #rows: string[] = [];
  #starts: number[] = [];
  #top = 0;

  constructor(pages: Pages, size: Size) {
    this.#pages = pages;
    this.resize(size);
    if (pages.opensAt === 'end') this.#scrollTo(Infinity);
  }

  resize({ columns, rows }: Size): void {
    const share = this.#top / (this.#rows.length || 1);
    const sections = this.#pages.sections(columns);
    this.#width = columns;
    this.#height = Math.max(1, rows - FRAME_ROWS);
    this.#rows = spaced(sections);
    let start = 0;
    this.#starts = [0, ...sections.map(({ length }) => (start += length + 1))];
    this.#scrollTo(Math.round(share * this.#rows.length));
  }

  press(key: string): void {
    this.#scrollTo(this.#targetOf(key));
  }

  /** The whole window. `alert` takes the place of the hints. */
  rows(alert?: string): string[] {
    const shown = this.#rows.slice(this.#top, this.#top + this.#height);
    const place = theme.dim(`${this.#top + 1}–${this.#top + shown.length} of ${this.#rows.length}`);
    const hints = dottedWithin(this.#width - INDENT.length, HINTS, HINTS.slice(1).toReversed());
    return [
      labelledRule(theme.bold(this.#pages.title), place, this.#width),
      ...Array.from({ length: this.#height }, (_, at) => shown[at] ?? ''),
      INDENT + (alert ? theme.warning(alert) : theme.dim(hints)),
    ].map((row) => fit(row, this.#width));
  }

  #targetOf(key: string): number {
    const top = this.#top;
    if (['up', 'k'].includes(key)) return top - 1;
    if (['down', 'j'].includes(key)) return top + 1;
    if (['pageup', 'b'].includes(key)) return top - this.#height;
    if (['pagedown', ' '].includes(key)) return top + this.#height;
    if (['home', 'g'].includes(key)) return 0;
    if (['end', 'G'].includes(key)) return Infinity;
    if (key === 'left') return this.#starts.findLast((start) => start < top) ?? 0;
    return key === 'right' ? (this.#starts.find((start) => start > top) ?? top) : top;
  }

  #scrollTo(top: number): void {
    this.#top = Math.max(0, Math.min(top, this.#rows.length - this.#height));
  }
}

/** The alternate screen, with no cursor, and the wheel sending arrow keys. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?1007h';
const LEAVE = '\x1b[?25h\x1b[?1049l';
const CLOSING_KEYS = ['esc', 'q', 'ctrl+c', DETAILS_KEY];

/** Shows pages on the alternate screen, which leaves the scrollback as it was, until the user or `signal` ends it. */
export function showPages(
  pages: Pages,
  store: TuiStore,
  { stdin, stdout }: Streams,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const pager = new Pager(pages, sizeOf(stdout));
    const draw = (): void => {
      const alert = store.getState().dialogs.length > 0 ? 'A question is waiting · esc to see it' : undefined;
      stdout.write(
        pager
          .rows(alert)
          .map((row, at) => `\x1b[${at + 1}H\x1b[2K${row}`)
          .join(''),
      );
    };
    const resize = (): void => {
      pager.resize(sizeOf(stdout));
      draw();
    };
    const keyboard = new Keyboard(stdin, stdout, (key) => {
      for (const name of namesOf(key)) {
        if (CLOSING_KEYS.includes(name)) return close();
        pager.press(name);
      }
      draw();
    });
    const unsubscribe = store.subscribe((now, before) => now.dialogs !== before.dialogs && draw());
    function close(): void {
      unsubscribe();
      signal.removeEventListener('abort', close);
      stdout.off('resize', resize);
      keyboard.stop();
      stdout.write(LEAVE);
      resolve();
    }

    stdout.write(ENTER);
    keyboard.start();
    stdout.on('resize', resize);
    signal.addEventListener('abort', close);
    draw();
  });
}

function namesOf(key: Key): string[] {
  if (key.type === 'key') return [chordOf(key)];
  return key.type === 'text' ? Array.from(key.text) : [];
}
