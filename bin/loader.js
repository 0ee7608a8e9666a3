'use strict';

// Node 20 cannot cache the compiled code of modules, so the bundle's chunks are plain scripts and this links them.

const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');
const { readCodeCache, saveCodeCacheLater } = require('./code-cache.js');
const { manifest, readChunk, requireExternal } = require('./installation.js');
const { yieldToEventLoop } = require('./yield-to-event-loop.js');
require('./with-resolvers.js');

const DIST = join(__dirname, '..', 'dist');
const CHUNKS = join(DIST, 'chunks');
const CHUNKS_URL = pathToFileURL(CHUNKS).href;
const chunks = new Map();

/** Runs one of the build's entries and returns its exports. */
exports.loadEntry = function loadEntry(entry) {
  if (manifest) return loadChunk(manifest.entries[entry]);
  const file = join(DIST, 'manifest.json');
  console.error(`baton is not built: ${file} is missing. Run \`npm run build\`, or install it again.`);
  process.exit(1);
};

function compile(name) {
  if (chunks.has(name)) return chunks.get(name);
  const filename = `${CHUNKS}/${name}`;
  const cachedData = readCodeCache(name);
  const script = new Script(readChunk(name), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) saveCodeCacheLater(name, script);
  chunks.set(name, script.runInThisContext());
  return chunks.get(name);
}

function loadChunk(name) {
  const chunk = compile(name);
  if (!chunk.module) {
    const module = { exports: {} };
    chunk.run(module, link, importInSlices, `${CHUNKS_URL}/${name}`);
    chunk.module = module;
  }
  return chunk.module.exports;
}

const chunkOf = (specifier) => (specifier.startsWith('./') ? specifier.slice(2) : undefined);

function link(specifier) {
  const name = chunkOf(specifier);
  return name ? loadChunk(name) : requireExternal(specifier);
}

/** What `import()` becomes. It loads a chunk's imports one by one, so that keys are read while the engine loads. */
async function importInSlices(specifier) {
  const name = chunkOf(specifier);
  if (chunks.get(name)?.module) return loadChunk(name);
  for (const each of name ? compile(name).imports : []) await importInSlices(each);
  await yieldToEventLoop();
  return link(specifier);
}
