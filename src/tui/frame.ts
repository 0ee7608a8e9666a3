import { shallow } from 'zustand/vanilla/shallow';
import { type Panel, PRIORITIES, type Space } from './panel.ts';
import { liveHeight, type TuiState } from './state.ts';
import { fit } from './text/layout.ts';
import { type Drawing, stack } from './text/rows.ts';

/** A panel that shows the time is drawn again with any frame, but no more often than this. */
const CLOCK_MS = 120;
const NOTHING: Drawing = { rows: [] };

/** The whole live region. */
export interface Frame extends Drawing {
  /** Each panel's part. One that looks as it did keeps its identity. */
  rowsByPanel: Map<Panel, string[]>;
  /** The shortest time after which a panel changes by itself. */
  tick: number | undefined;
}

interface Drawn {
  props: object;
  space: Space;
  drawing: Drawing;
  /** Each row as it was cut to the width. Most return in the next drawing, and are not measured again. */
  fitted: Map<string, string>;
}

/** Shares the window's rows among the panels, and draws only those whose props or space have changed. */
export class FrameBuilder {
  readonly #panels: Panel[];
  readonly #byPriority: Panel[];
  readonly #drawn = new Map<Panel, Drawn>();
  #last: { state: TuiState; frame: Frame } | undefined;

  /** `panels` are in their order on the screen. */
  constructor(panels: Panel[]) {
    this.#panels = panels;
    this.#byPriority = PRIORITIES.flatMap((rank) =>
      panels.filter(({ priority = 'low' }) => priority === rank).toReversed(),
    );
  }

  frameOf(state: TuiState, now = Date.now()): Frame {
    if (this.#last?.state !== state) this.#last = { state, frame: this.#build(state, now) };
    return this.#last.frame;
  }

  #build(state: TuiState, now: number): Frame {
    const height = liveHeight(state.size);
    let spare = height;
    let tick: number | undefined;
    for (const panel of this.#byPriority) {
      const props = panel.select(state);
      if (!props) {
        this.#drawn.delete(panel);
        continue;
      }
      const interval = panel.tick?.(props);
      if (interval !== undefined) tick = Math.min(interval, tick ?? interval);
      spare -= this.#draw(panel, props, { width: state.size.columns, spare, now }, interval !== undefined)
        .rows.length;
    }
    const drawings = this.#panels.map((panel) => this.#drawn.get(panel)?.drawing ?? NOTHING);
    const parts = spare < 0 ? cropped(drawings, height) : drawings;
    const rowsByPanel = new Map(this.#panels.map((panel, at) => [panel, parts[at]?.rows ?? []]));
    const frame = { ...stack(...parts), rowsByPanel, tick };
    const last = this.#last?.frame;
    return last && isSame(last, frame) ? last : frame;
  }

  #draw(panel: Panel, props: object, space: Space, showsTime: boolean): Drawing {
    const known = this.#drawn.get(panel);
    const last = known?.space.width === space.width ? known : undefined;
    const isOutdated =
      last && showsTime && Math.floor(last.space.now / CLOCK_MS) !== Math.floor(space.now / CLOCK_MS);
    if (last?.space.spare === space.spare && !isOutdated && isSame(last.props, props)) return last.drawing;

    const { rows: raw, cursor } = stack(panel.draw(props, space));
    // A row that wrapped would throw off Ink's count of the rows to redraw.
    const fitted = new Map(raw.map((row) => [row, last?.fitted.get(row) ?? fit(row.trimEnd(), space.width)]));
    const rows = raw.map((row) => fitted.get(row) ?? '');
    const drawing = { rows: last && shallow(last.drawing.rows, rows) ? last.drawing.rows : rows, cursor };
    this.#drawn.set(panel, { props, space, drawing, fitted });
    return drawing;
  }
}

/** Two levels deep, so that a selector may filter a list or group some fields. */
function isSame(a: object, b: object): boolean {
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => shallow(value, Reflect.get(b, key)))
  );
}

/** In a window too small even for the controls, keeps the rows up to the cursor. */
function cropped(drawings: Drawing[], height: number): Drawing[] {
  let top = -Math.max(0, (stack(...drawings).cursor?.y ?? 0) + 1 - height);
  return drawings.map(({ rows, cursor }) => {
    const hidden = Math.max(0, -top);
    const shown = rows.slice(hidden, Math.max(0, height - top));
    top += rows.length;
    return { rows: shown, cursor: cursor && { x: cursor.x, y: cursor.y - hidden } };
  });
}
