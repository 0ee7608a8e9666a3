'use strict';

// An upgrade replaces the package under a running baton, which has yet to load most of it. An open file outlives its
// name, so baton holds its own files open, and writes them out again only if a thread or a program needs them by path.

const fs = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const { dirname, join } = require('node:path');
const { getEnvironmentData, setEnvironmentData } = require('node:worker_threads');
const { cacheFolder, removeOldEntries } = require('./code-cache.js');

const ROOT = join(__dirname, '..');
const MANIFEST = 'dist/manifest.json';
const ADDON = 'build/Release/better_sqlite3.node';
/** Late enough that neither the first frame nor a short command pays for it. */
const HOLD_AFTER_MS = 500;

/** What runs of each package that is not bundled, and the packages that it loads in turn. */
const NATIVE_PACKAGES = {
  'better-sqlite3': {
    parts: ['lib', ADDON],
    needs: { bindings: { parts: ['bindings.js'], needs: { 'file-uri-to-path': { parts: ['index.js'] } } } },
  },
  '@vscode/ripgrep': {
    parts: ['lib'],
    needs: { [`@vscode/ripgrep-${process.platform}-${process.arch}`]: { parts: ['bin'] } },
  },
};

// Threads share descriptors, so a worker uses what the main thread holds.
const inherited = getEnvironmentData('baton');
const manifest = inherited?.manifest ?? readManifest(ROOT);
/** Descriptors, by path in the package. */
const held = inherited?.held ?? new Map();
let files;
let sqlite;

// Two copies of SQLite in one process would undo each other's file locks. The system knows the loaded one by its path.
if (inherited?.addon) require.extensions['.node'] = (module) => process.dlopen(module, inherited.addon);
if (!inherited && manifest) setTimeout(holdInBackground, HOLD_AFTER_MS).unref();

exports.manifest = manifest;

exports.readChunk = function readChunk(name) {
  const path = `dist/chunks/${name}`;
  if (held.has(path)) return contentOf(held.get(path)).toString();
  const file = `${ROOT}/${path}`;
  if (fs.existsSync(file)) return fs.readFileSync(file, 'utf8');
  throw new Error('baton was updated while it was starting. Start it again.');
};

exports.requireExternal = function requireExternal(name) {
  if (isBuiltin(name)) return require(name);
  const load = () => createRequire(join(intactRoot(), 'bin', 'baton.js'))(name);
  return name === 'better-sqlite3' ? (sqlite ??= load()) : load();
};

/** For src/system/program.ts. */
globalThis.batonInstallation = {
  hold: holdInBackground,

  ownRoot() {
    holdNow();
    const addon = Object.keys(require.cache).find((file) => file.endsWith(ADDON));
    setEnvironmentData('baton', { manifest, held, addon });
    return intactRoot();
  },

  upgrade() {
    const root = installedRoot();
    const build = readManifest(root)?.inputs;
    return build && (build !== manifest.inputs || root !== ROOT) ? root : undefined;
  },
};

/** Some package managers give each version its own folder, and move the link that baton was started by. */
function installedRoot() {
  try {
    return join(fs.realpathSync(process.argv[1]), '..', '..');
  } catch {
    return ROOT;
  }
}

function readManifest(root) {
  try {
    return JSON.parse(fs.readFileSync(join(root, MANIFEST), 'utf8'));
  } catch {
    return undefined;
  }
}

const isReplaced = () => readManifest(ROOT)?.inputs !== manifest.inputs;

/** Off the thread that reads keys: opening this many files makes the system pause to grow its table. */
function holdInBackground() {
  for (const [path, file] of filesToHold()) {
    fs.open(file, (error, descriptor) => {
      if (error) return;
      if (held.has(path)) fs.closeSync(descriptor);
      else held.set(path, descriptor);
    });
  }
}

function holdNow() {
  for (const [path, file] of filesToHold()) if (fs.existsSync(file)) held.set(path, fs.openSync(file));
}

/** Those not yet held, as pairs of a path in the package and where that file is. */
function filesToHold() {
  if (isReplaced()) return [];
  files ??= [
    ...filesIn(ROOT, '', ['bin']),
    ...manifest.chunks
      .filter((name) => !name.endsWith('.map'))
      .map((name) => [`dist/chunks/${name}`, `${ROOT}/dist/chunks/${name}`]),
    ...filesOfPackages(ROOT, NATIVE_PACKAGES),
  ];
  return files.filter(([path]) => !held.has(path));
}

function filesOfPackages(from, packages = {}) {
  return Object.entries(packages).flatMap(([name, { parts, needs }]) => {
    const places = createRequire(join(from, 'package.json')).resolve.paths(name);
    const folder = places.map((place) => join(place, name)).find(fs.existsSync);
    if (!folder) return [];
    return [
      ...filesIn(folder, `node_modules/${name}`, parts),
      ...filesOfPackages(fs.realpathSync(folder), needs),
    ];
  });
}

function filesIn(folder, prefix, parts) {
  const visit = (part) => {
    const file = join(folder, part);
    if (!fs.statSync(file, { throwIfNoEntry: false })?.isDirectory()) return [[join(prefix, part), file]];
    return fs.readdirSync(file).flatMap((name) => visit(join(part, name)));
  };
  return ['package.json', ...parts].flatMap(visit);
}

function contentOf(descriptor) {
  const content = Buffer.allocUnsafe(fs.fstatSync(descriptor).size);
  return content.subarray(0, fs.readSync(descriptor, content, 0, content.length, 0));
}

/** A folder that holds this build: the package, or once that has been replaced a copy, which its processes share. */
function intactRoot() {
  if (held.size === 0 || !cacheFolder || !isReplaced()) return ROOT;
  const builds = join(cacheFolder, 'builds');
  const copy = join(builds, `${manifest.inputs}-${process.arch}-${process.versions.modules}`);
  if (fs.existsSync(copy)) return copy;
  fs.mkdirSync(builds, { recursive: true, mode: 0o700 });
  removeOldEntries(builds);
  const draft = fs.mkdtempSync(`${copy}.`);
  try {
    for (const [path, descriptor] of held) {
      fs.mkdirSync(dirname(join(draft, path)), { recursive: true });
      fs.writeFileSync(join(draft, path), contentOf(descriptor), { mode: fs.fstatSync(descriptor).mode });
    }
    fs.writeFileSync(join(draft, MANIFEST), JSON.stringify(manifest));
    fs.renameSync(draft, copy);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    // Another process may have been quicker.
    if (!fs.existsSync(copy)) throw error;
  }
  return copy;
}
