import { readFileSync } from 'node:fs';
import { INK_SWAPS } from './ink-swaps.js';

/** Fails the build when an update has moved what a patch is for. */
function replace(code, pattern, replacement) {
  const patched = code.replace(pattern, () => replacement);
  if (patched === code) throw new Error(`${pattern} is no longer there: update scripts/build/patches.js`);
  return patched;
}

const withoutDevtools = (code) => replace(code, /process\.env\['DEV'\] === 'true'/g, 'false');

const PATCHES = [
  ...INK_SWAPS.map(({ file, code }) => ({ file, apply: () => code })),
  {
    // Loading Unicode's tables and compiling the pattern of all emoji took longer than the rest of the start.
    file: /\/string-width\/index\.js$/,
    apply(code) {
      const edits = [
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
      ];
      return edits.reduce((patched, edit) => replace(patched, ...edit), code);
    },
  },
  {
    // Building its patterns takes a tenth of the start, and the first frame has no Markdown. esbuild runs a module
    // that is loaded with `require` at the first call.
    file: /\/src\/tui\/text\/marked\.ts$/,
    apply: () => `export const loadMarked = () => require('marked');`,
  },
  {
    // For subcommands that are programs, which baton has none of.
    file: /\/commander\/lib\/command\.js$/,
    apply: (code) => replace(code, "require('node:child_process')", 'undefined'),
  },
  {
    // It reads its WebAssembly from its own folder, which is not installed with baton.
    file: /\/photon-node\/photon_rs\.js$/,
    apply: (code) =>
      replace(code, /const path = .*\nconst bytes = .*/, "const bytes = require('./photon_rs_bg.wasm');"),
  },
  // Devtools are Ink's only top-level awaits, and a user's own DEV=true must not turn them on.
  { file: /\/ink\/build\/reconciler\.js$/, apply: withoutDevtools },
  { file: /\/ink\/build\/ink\.js$/, apply: withoutDevtools },
  // `import { z }` would otherwise bring zod's messages in every language.
  { file: /\/zod\/v4\/locales\/index\.js$/, apply: () => `export { default as en } from './en.js';` },
];

export const patchDependencies = {
  name: 'patch-dependencies',
  setup(build) {
    for (const { file, apply } of PATCHES) {
      build.onLoad({ filter: file }, ({ path }) => ({ contents: apply(readFileSync(path, 'utf8')) }));
    }
  },
};
