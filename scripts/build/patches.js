// Edits to libraries, made as they are bundled. Each changes the files of one library, so nothing else that imports
// the same modules is affected. One made for speed must save 5%. Each figure is the extra CPU time without the patch:
// up to Ink's first frame (the median of 21 interleaved pairs of starts, with a warm code cache), or for a key (150 typed).

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './layout.js';

const EVERYTHING = /^[^]*$/;
const ours = (name) => `export { default } from ${JSON.stringify(join(ROOT, 'src/tui/ink', name))};`;
const ink = (...names) => names.map((name) => `ink/build/${name}.js`);

/** `files` are paths in node_modules, and each edit is a pattern and its replacement. */
export const PATCHES = [
  // The renderer swap. baton hands Ink rows that are already wrapped and styled, so Ink's layout is left out. Ink still
  // reconciles, prints finished output, redraws the rows that changed and places the cursor.
  { files: ink('renderer'), edits: [[EVERYTHING, ours('stack-rows.ts')]] },
  { files: ink('line-update'), edits: [[EVERYTHING, ours('redraw-row.ts')]] },
  {
    // Ink lays out only the elements that have a Yoga node.
    files: ink('dom', 'ink', 'measure-element', 'render-to-string', 'styles'),
    edits: [["import Yoga from 'yoga-layout';", 'const Yoga = { Node: { create() {} } };']],
  },

  // +22% without these two, which keep wrap-ansi from loading. Only Yoga asks for text to be measured, and frames for a
  // screen reader fit as they are.
  {
    files: ink('measure-text', 'wrap-text', 'squash-text-nodes'),
    edits: [[EVERYTHING, 'export default undefined;']],
  },
  { files: ink('ink'), edits: [["import wrapAnsi from 'wrap-ansi';", 'const wrapAnsi = (text) => text;']] },
  {
    // +14% of the CPU time of a key: even at `maxFps: 0` Ink sets timers for each frame. The feed batches output itself.
    files: ink('ink'),
    edits: [["import { throttle } from 'es-toolkit/compat';", 'const throttle = (draw) => draw;']],
  },
  {
    // +43% of the CPU time of a key on a terminal that gives no size, which Ink would try to find out for every frame.
    // baton assumes this one.
    files: ink('utils'),
    edits: [
      [
        "import terminalSize from 'terminal-size';",
        'const terminalSize = () => ({ columns: 80, rows: 24 });',
      ],
    ],
  },
  {
    // +35%, for loading Unicode's tables and compiling the pattern of all emoji.
    files: ['string-width/index.js'],
    edits: [
      ['const segmenter = new Intl.Segmenter();', 'let segmenter;'],
      [
        'segmenter.segment(string)',
        '(string.length === 1 ? [{ segment: string }] : (segmenter ??= new Intl.Segmenter()).segment(string))',
      ],
      [/const rgiEmojiRegex = .*/, ''],
      [
        'rgiEmojiRegex.test(',
        String.raw`(segment.length === 1 ? /\p{Emoji_Presentation}/u : /^\p{RGI_Emoji}$/v).test(`,
      ],
    ],
  },
  {
    // +11% up to a child's first request (the median of 7). On loading, it makes a TLS socket, which reads every root
    // certificate. baton does not ask for HTTP/2.
    files: ['got/dist/source/core/options.js'],
    edits: [["import http2wrapper from 'http2-wrapper';", 'const http2wrapper = undefined;']],
  },

  // The bundle does not work without the rest.
  {
    // It reads its WebAssembly from its own folder, which is not installed with baton.
    files: ['@silvia-odwyer/photon-node/photon_rs.js'],
    edits: [[/const path = .*\nconst bytes = .*/, "const bytes = require('./photon_rs_bg.wasm');"]],
  },
  // Devtools are Ink's only top-level awaits, and a user's own DEV=true must not turn them on.
  { files: ink('reconciler', 'ink'), edits: [[/process\.env\['DEV'\] === 'true'/g, 'false']] },
];

const isFile = (path, file) => path.endsWith(`/node_modules/${file}`);

/** A library file's code with its patches, if it has any. Throws when an update has moved what a patch is for. */
export function patchedCode(path, patches = PATCHES) {
  const edits = patches.flatMap(({ files, edits }) =>
    files.some((file) => isFile(path, file)) ? edits : [],
  );
  if (edits.length === 0) return undefined;
  return edits.reduce(
    (code, [pattern, replacement]) => {
      const edited = code.replace(pattern, () => replacement);
      if (edited === code)
        throw new Error(`${pattern} is no longer in ${path}: update scripts/build/patches.js`);
      return edited;
    },
    readFileSync(path, 'utf8'),
  );
}

/** The esbuild plugin, and a check to make once everything is bundled. */
export function createPatcher(patches = PATCHES) {
  const unused = new Set(patches.flatMap(({ files }) => files));
  const filter = new RegExp(`/node_modules/(${[...unused].join('|')})$`);
  function load({ path }) {
    for (const file of unused) if (isFile(path, file)) unused.delete(file);
    return { contents: patchedCode(path, patches) };
  }
  return {
    plugin: { name: 'patches', setup: (build) => build.onLoad({ filter }, load) },
    checkAllApplied() {
      if (unused.size === 0) return;
      throw new Error(`The bundle has no ${[...unused].join(' or ')}: update scripts/build/patches.js`);
    },
  };
}
