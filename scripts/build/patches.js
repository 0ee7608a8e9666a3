import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const YOGA_WASM = /(?<=base64,)[A-Za-z0-9+/=]{1000,}/;

/** Fails the build when an update has moved what a patch is for. */
function replace(code, pattern, replacement) {
  const patched = code.replace(pattern, () => replacement);
  if (patched === code) throw new Error(`${pattern} is no longer there: update scripts/build/patches.js`);
  return patched;
}

const withoutDevtools = (code) => replace(code, /process\.env\['DEV'\] === 'true'/g, 'false');

const PATCHES = [
  {
    // A plain script has no top-level await. Given this hook, Emscripten fills in the module synchronously.
    file: /yoga-layout\/dist\/src\/index\.js$/,
    apply(code, path) {
      const binary = readFileSync(join(dirname(path), '../binaries/yoga-wasm-base64-esm.js'), 'utf8');
      const [wasm] = YOGA_WASM.exec(binary);
      return `${replace(code, 'await loadYoga()', 'loadYogaNow()')}
        function loadYogaNow() {
          const compiled = new WebAssembly.Module(Buffer.from('${wasm}', 'base64'));
          const yoga = { instantiateWasm: (imports, done) => done(new WebAssembly.Instance(compiled, imports)) };
          loadYoga(yoga);
          return yoga;
        }`;
    },
  },
  // The patch above has its own copy.
  { file: /yoga-wasm-base64-esm\.js$/, apply: (code) => replace(code, YOGA_WASM, '') },
  // Devtools are Ink's only top-level awaits, and a user's own DEV=true must not turn them on.
  { file: /\/ink\/build\/reconciler\.js$/, apply: withoutDevtools },
  { file: /\/ink\/build\/ink\.js$/, apply: withoutDevtools },
  // `import { z }` would otherwise bring zod's messages in every language.
  { file: /\/zod\/v4\/locales\/index\.js$/, apply: () => `export { default as en } from './en.js';` },
  {
    // baton makes a model object for each request, and each would build and compile this schema anew.
    file: /\/@ai-sdk\/openai-compatible\/dist\/index\.mjs$/,
    apply: (code) =>
      replace(
        code,
        /this\.chunkSchema = (?=createOpenAICompatibleChat)/,
        'this.chunkSchema = errorStructure.chunkSchema ??= ',
      ),
  },
];

export const patchDependencies = {
  name: 'patch-dependencies',
  setup(build) {
    for (const { file, apply } of PATCHES) {
      build.onLoad({ filter: file }, ({ path }) => ({ contents: apply(readFileSync(path, 'utf8'), path) }));
    }
  },
};
