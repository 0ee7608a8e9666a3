import type { Size } from '../state/store.ts';
import { fit, INDENT, spaced } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { dottedWithin, labelledRule } from '../views/rows.ts';

export interface Pages {
  title: string;
  opensAt: 'start' | 'end';
  sections(width: number): string[][];
}

const HINTS = ['esc to close', '↑↓ to scroll', 'space, b to page', '←→ by section'];
/** The title and the hints. */
const FRAME_ROWS = 2;

/** A window onto sections of rows. */
export class Pager {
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
