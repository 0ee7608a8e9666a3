'use strict';

// V8's compiled code for each chunk. A chunk's name holds a hash of its content, so an entry is never out of date.

const fs = require('node:fs');
const { isAbsolute, join } = require('node:path');
const v8 = require('node:v8');

const WARM_UP_MS = 2000;
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

const cacheFolder = findCacheFolder(process.env);
const folder = cacheFolder && join(cacheFolder, 'code');
const unsaved = new Map();

function findCacheFolder({ BATON_HOME, XDG_CACHE_HOME, HOME }) {
  if (BATON_HOME && isAbsolute(BATON_HOME)) return join(BATON_HOME, 'cache');
  if (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, 'baton');
  return HOME ? join(HOME, '.cache', 'baton') : undefined;
}

// V8 rejects code that was compiled by another version or under other flags. The tag stands for both.
const cacheFile = (chunk) => `${folder}/${chunk}.${v8.cachedDataVersionTag()}`;

exports.cacheFolder = cacheFolder;
exports.removeOldEntries = removeOldEntries;

exports.readCodeCache = function readCodeCache(chunk) {
  try {
    return folder && fs.readFileSync(cacheFile(chunk));
  } catch {
    return undefined;
  }
};

/** V8 compiles a function at its first call, so a cache is worth most once the chunk has been in use. */
exports.saveCodeCacheLater = function saveCodeCacheLater(chunk, script) {
  if (!folder) return;
  if (unsaved.size === 0) {
    process.once('exit', saveAll);
    setTimeout(saveAll, WARM_UP_MS).unref();
  }
  unsaved.set(chunk, script);
};

/** Saves first, or the chunks that load before this call would be stamped with flags that they never load under. */
globalThis.batonSetV8Flags = function setV8Flags(flags) {
  saveAll();
  v8.setFlagsFromString(flags);
};

function saveAll() {
  if (unsaved.size === 0) return;
  process.off('exit', saveAll);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const [chunk, script] of unsaved) {
      const draft = `${cacheFile(chunk)}.${Math.random().toString(36).slice(2)}`;
      fs.writeFileSync(draft, script.createCachedData(), { mode: 0o600 });
      fs.renameSync(draft, cacheFile(chunk));
    }
    removeOldEntries(folder);
  } catch {
    // Without a cache baton only starts a little slower.
  }
  unsaved.clear();
}

function removeOldEntries(parent) {
  for (const name of fs.readdirSync(parent)) {
    const file = join(parent, name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > KEEP_MS) fs.rmSync(file, { recursive: true, force: true });
  }
}
