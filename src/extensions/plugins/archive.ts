import { createWriteStream } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import yauzl from 'yauzl';
import { messageOf, UserError } from '../../system/errors.ts';
import { send } from '../../system/http.ts';
import { sizeGuard } from './limits.ts';

const MAX_REDIRECTS = 5;
const MAX_DOWNLOAD_MEGABYTES = 200;
const [TYPE_BITS, LINK_TYPE] = [0o170000, 0o120000];

/**
 * Unpacks a zip or tar file, and resolves to the folder that holds its content. Both libraries refuse an entry that
 * leads out of `folder`.
 */
export async function unpack(file: string, isZip: boolean, folder: string): Promise<string> {
  await mkdir(folder);
  await (isZip ? unzip : untar)(file, folder).catch((error: unknown) => {
    throw new UserError(`The archive was refused: ${messageOf(error)}`);
  });
  const [only, ...others] = (await readdir(folder, { withFileTypes: true })).filter(
    ({ name }) => name !== '__MACOSX' && name !== '.DS_Store' && !name.startsWith('._'),
  );
  const wraps = only?.isDirectory() && !/^(\.|(skills|commands|agents|hooks)$)/.test(only.name);
  return only && wraps && others.length === 0 ? join(folder, only.name) : folder;
}

async function unzip(file: string, folder: string): Promise<void> {
  const count = sizeGuard();
  const zip = await yauzl.openPromise(file);
  for await (const entry of zip.eachEntry()) {
    // yauzl fails an entry that is larger than it says.
    count(entry.fileName, entry.uncompressedSize);
    const mode = entry.externalFileAttributes >>> 16;
    if (entry.fileName.endsWith('/') || (mode & TYPE_BITS) === LINK_TYPE) continue;
    const path = join(folder, entry.fileName);
    await mkdir(dirname(path), { recursive: true });
    const output = { mode: mode & 0o100 ? 0o755 : 0o644 };
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(path, output));
  }
}

async function untar(file: string, cwd: string): Promise<void> {
  const count = sizeGuard();
  const filter = (path: string, { size }: { size: number }): boolean => {
    count(path, size);
    return true;
  };
  // Synchronous, so that the filter can throw, and nothing is still being written when the folder is cleared away.
  extract({ file, cwd, filter, sync: true, strict: true, preserveOwner: false });
}

export async function download(address: string, file: string, env: NodeJS.ProcessEnv): Promise<void> {
  let url = new URL(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { status, headers, body } = await send(url, { headers: {}, idleMs: 60_000 }, env);
    if (status === 200) return pipeline(body, limited, createWriteStream(file));
    body.destroy();
    if (status < 300 || status > 399 || !headers.location)
      throw new UserError(`The server answered ${status}.`);
    const next = new URL(headers.location, url);
    if (next.protocol !== 'https:' && next.protocol !== url.protocol)
      throw new UserError('The server redirects to an address that is not https.');
    url = next;
  }
  throw new UserError('The server redirects too often.');
}

async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_DOWNLOAD_MEGABYTES * 1024 * 1024)
      throw new UserError(`The download is over the limit of ${MAX_DOWNLOAD_MEGABYTES} MB.`);
    yield chunk;
  }
}
