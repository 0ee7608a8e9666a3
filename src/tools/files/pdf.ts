import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { messageOf, UserError } from '../../system/errors.ts';
import { entryPath } from '../../system/program.ts';
import { plural } from '../../system/text.ts';
import { digestOf } from './disk.ts';
import type { Rendering } from './rendering.ts';

const TIMEOUT_SECONDS = 60;
const MAX_HEAP_MB = 1024;

/** A long document is read in many calls. */
let latest: { digest: string; pages: string[] } | undefined;

export async function renderPdf(name: string, bytes: Buffer, signal: AbortSignal): Promise<Rendering> {
  const digest = digestOf(bytes);
  if (latest?.digest !== digest) latest = { digest, pages: await extractPages(name, bytes, signal) };
  const { pages } = latest;
  const text = pages.map(
    (page, index) =>
      `--- Page ${index + 1} of ${pages.length} ---\n${page.trim() || '[No text. It may be a scan.]'}`,
  );
  return {
    text: text.join('\n'),
    summary: plural(pages.length, 'page'),
    note: 'This is the text of a PDF, without its pictures. It cannot be edited or written back.',
  };
}

/** A thread for each file, since only ending it stops a parse that has gone astray. */
async function extractPages(name: string, bytes: Buffer, signal: AbortSignal): Promise<string[]> {
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const worker = new Worker(entryPath('pdf-worker'), {
    workerData: bytes,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    // Its warnings must not reach the stream that carries events.
    stdout: true,
    stderr: true,
  });
  try {
    const [pages] = await once(worker, 'message', { signal: AbortSignal.any([signal, timeout]) });
    return pages;
  } catch (error) {
    signal.throwIfAborted();
    if (timeout.aborted)
      throw new UserError(`${name} took over ${TIMEOUT_SECONDS} s to read. Split it, or use pdftotext.`);
    if (/password/i.test(messageOf(error)))
      throw new UserError(`${name} needs a password. Ask for a copy without one.`);
    throw new UserError(`${name} could not be read as a PDF, and may be damaged: ${messageOf(error)}`);
  } finally {
    await worker.terminate();
  }
}
