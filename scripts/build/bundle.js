import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';
import { hashOfRecipe } from './freshness.js';
import { CHUNKS, ROOT } from './layout.js';

const TARGET = 'node20.19';
const CHUNK_IMPORT = /\bimport\((?="\.\/[\w.-]+-[A-Z\d]{8}\.js"\))/g;

/** Bundles one entry as ES modules, the only format that esbuild splits at each `import()`. */
export async function bundle(name, source, plugins) {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { [name]: source },
    outdir: CHUNKS,
    entryNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: TARGET,
    // Only what cannot be bundled, native code, is installed with baton.
    external: Object.keys(dependencies),
    define: { 'process.env.NODE_ENV': '"production"' },
    // Makes a chunk's name depend on how it is converted afterwards, too.
    banner: { js: `// ${hashOfRecipe()}` },
    loader: { '.wasm': 'binary' },
    plugins,
    minifySyntax: true,
    legalComments: 'none',
    sourcemap: 'inline',
    sourcesContent: false,
    metafile: true,
    write: false,
    logLevel: 'silent',
  });
  const [entryFile] = Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === source);
  const imports = new Map(
    Object.entries(metafile.outputs).map(([file, output]) => [basename(file), staticImports(output)]),
  );
  const chunks = outputFiles.map(({ path, text }) => ({
    name: basename(path),
    code: text,
    imports: imports.get(basename(path)),
  }));
  return { name, entry: basename(entryFile), chunks, metafile };
}

function staticImports({ imports }) {
  const specifiers = imports
    .filter(({ kind }) => kind === 'import-statement')
    .map(({ path, external }) => (external ? path : `./${basename(path)}`));
  return [...new Set(specifiers)];
}

/** Turns a chunk into the object that bin/loader.js links, and its source map. Top-level await cannot survive this. */
export function toPlainScript({ name, code, imports }) {
  return transform(code.replaceAll(CHUNK_IMPORT, '__importChunk('), {
    sourcefile: name,
    format: 'cjs',
    target: TARGET,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__chunkUrl' },
    // Names and short lines stay, so that a stack trace can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    banner: `({imports: ${JSON.stringify(imports)}, run: (function (module, require, __importChunk, __chunkUrl) {'use strict';`,
    footer: '})})',
    // esbuild follows the chunk's own inline map, so this one leads to the source files.
    sourcemap: 'external',
    sourcesContent: false,
    logLevel: 'silent',
  });
}
