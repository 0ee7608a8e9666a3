'use strict';

// Node 20 cannot cache the compiled code of modules, so the bundle's chunks are plain scripts and this links them.

const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');
const { readCodeCache, saveCodeCacheLater } = require('./code-cache.js');
require('./with-resolvers.js');

const DIST = join(__dirname, '..', 'dist');
const loaded = new Map();

/** Runs one of the build's entries and returns its exports. */
exports.loadEntry = function loadEntry(entry) {
  return loadChunk(JSON.parse(readBuilt(join(DIST, 'manifest.json'))).entries[entry]);
};

function loadChunk(name) {
  if (loaded.has(name)) return loaded.get(name).exports;

  const filename = join(DIST, 'chunks', name);
  const cachedData = readCodeCache(name);
  const script = new Script(readBuilt(filename), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) saveCodeCacheLater(name, script);

  const chunk = { exports: {} };
  script.runInThisContext()(chunk, link, pathToFileURL(filename).href);
  loaded.set(name, chunk);
  return chunk.exports;
}

function link(specifier) {
  return specifier.startsWith('./') ? loadChunk(specifier.slice(2)) : require(specifier);
}

function readBuilt(file) {
  if (existsSync(file)) return readFileSync(file, 'utf8');
  if (loaded.size > 0) throw new Error('baton was updated while it was running. Restart it.');
  console.error(`baton is not built: ${file} is missing. Run \`npm run build\`, or install it again.`);
  process.exit(1);
}
