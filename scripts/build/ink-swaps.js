// baton hands Ink rows that are already wrapped and styled, so the build and the tests leave out Ink's layout. Ink
// still reconciles, prints finished output, redraws the rows that changed and places the cursor.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './layout.js';

const ours = (name) => `export { default } from ${JSON.stringify(join(ROOT, 'src/tui/ink', name))};`;

export const INK_SWAPS = [
  { file: /\/ink\/build\/renderer\.js$/, code: ours('stack-rows.ts') },
  { file: /\/ink\/build\/line-update\.js$/, code: ours('redraw-row.ts') },
  // Ink lays out only the elements that have a Yoga node, and only Yoga asks for text to be measured.
  { file: /\/yoga-layout\/dist\/src\/index\.js$/, code: 'export default { Node: { create() {} } };' },
  {
    file: /\/ink\/build\/(measure-text|wrap-text|squash-text-nodes)\.js$/,
    code: 'export default undefined;',
  },
  // Asked only when the terminal gives no size, for which baton assumes this one. It would start programs to find out.
  { file: /\/terminal-size\/index\.js$/, code: 'export default () => ({ columns: 80, rows: 24 });' },
  // A key must never wait for a frame, and the feed batches output. Even at `maxFps: 0` Ink would set timers for each.
  { file: /\/es-toolkit\/dist\/compat\/index\.mjs$/, code: 'export const throttle = (draw) => draw;' },
  // What is left wraps frames for a screen reader, and they fit as they are.
  { file: /\/wrap-ansi\/index\.js$/, code: 'export default (text) => text;' },
];

/** The same for Vitest. Reading Ink's other files here keeps it from warning about their source maps. */
export const swapInk = {
  name: 'swap-ink',
  load(id) {
    const swap = INK_SWAPS.find(({ file }) => file.test(id));
    return swap?.code ?? (id.includes('/node_modules/ink/') ? readFileSync(id, 'utf8') : undefined);
  },
};
