import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { bundle, toPlainScript } from './bundle.js';
import { hashOfInputs, readManifest } from './freshness.js';
import { CHUNKS, DIST, MANIFEST } from './layout.js';
import { thirdPartyNotices } from './notices.js';
import { createPatcher } from './patches.js';

const ENTRIES = {
  main: 'src/cli/main.ts',
  worker: 'src/index/worker.ts',
  'read-ahead-worker': 'src/index/read-ahead-worker.ts',
  'undo-worker': 'src/workspace/undo/worker.ts',
  'sandbox-keeper': 'src/permissions/sandbox/keeper.ts',
  'paths-worker': 'src/tools/search/completion/worker.ts',
  'image-worker': 'src/tools/images/worker.ts',
  'pdf-worker': 'src/tools/files/pdf-worker.ts',
};

/** A baton that is still running loads chunks of the build that it started with. */
const KEEP_REPLACED_MS = 24 * 60 * 60 * 1000;

/** Builds dist/. Safe beside other builds and running batons: chunks are only added, then the manifest is swapped. */
export async function build({ keepReplacedMs = KEEP_REPLACED_MS, patches } = {}) {
  const inputs = hashOfInputs();
  const { plugin, checkAllApplied } = createPatcher(patches);
  const bundles = await Promise.all(
    Object.entries(ENTRIES).map(([name, source]) => bundle(name, source, [plugin])),
  );
  checkAllApplied();
  const chunks = bundles.flatMap((each) => each.chunks);

  mkdirSync(CHUNKS, { recursive: true });
  for (const name of readManifest()?.chunks ?? []) markAsUsed(join(CHUNKS, name));
  await Promise.all(chunks.map(writeChunk));
  writeAtomically(
    join(DIST, 'THIRD-PARTY-NOTICES.txt'),
    thirdPartyNotices(bundles.map((each) => each.metafile)),
  );

  const entries = Object.fromEntries(bundles.map(({ name, entry }) => [name, entry]));
  const names = chunks.flatMap(({ name }) => [name, `${name}.map`]);
  writeAtomically(MANIFEST, JSON.stringify({ inputs, entries, chunks: names }));
  removeReplacedChunks(names, keepReplacedMs);
}

async function writeChunk(chunk) {
  const file = join(CHUNKS, chunk.name);
  if (existsSync(file)) return;
  const { code, map } = await toPlainScript(chunk);
  writeAtomically(`${file}.map`, map);
  writeAtomically(file, code);
}

function writeAtomically(file, content) {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, content);
  renameSync(draft, file);
}

function markAsUsed(file) {
  if (existsSync(file)) utimesSync(file, new Date(), new Date());
}

function removeReplacedChunks(current, keepMs) {
  for (const name of readdirSync(CHUNKS)) {
    if (current.includes(name)) continue;
    const file = join(CHUNKS, name);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs >= keepMs) rmSync(file, { force: true });
  }
}
