import type { Readable } from 'node:stream';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { send } from '../../system/http.ts';

/** Counted after decompression. */
export const MAX_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

const HEADERS = { accept: 'text/markdown, text/html;q=0.9, */*;q=0.8' };
const REASONS: Record<string, string> = {
  ENOTFOUND: 'there is no such host. Check the URL',
  EAI_AGAIN: 'its name could not be looked up. Check the URL and the network',
  ECONNREFUSED: 'the connection was refused. Check the port, and that the server is running',
  ECONNRESET: 'the connection was cut. Try again',
};

export interface DownloadOptions {
  /** For its proxy variables. */
  env: NodeJS.ProcessEnv;
  /** For the whole download, redirects included. */
  timeoutMs: number;
}

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  contentType: string;
  bytes: Buffer;
  /** Whether it went on past `MAX_BYTES`. */
  cut: boolean;
}

/** Follows only the redirects that the approval of `url` covers. Any other is returned. */
export async function download(
  url: URL,
  { env, timeoutMs }: DownloadOptions,
  interrupt: AbortSignal,
): Promise<Download | { movedTo: URL }> {
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any([interrupt, deadline]);
  try {
    for (let redirects = 0, at = url; redirects <= MAX_REDIRECTS; redirects++) {
      const { status, headers, body } = await send(at, { headers: HEADERS, compressed: true, signal }, env);
      if (!REDIRECTS.has(status) || !headers.location) {
        const start = await readStart(body);
        // A body that ends with its connection looks whole when it is aborted.
        signal.throwIfAborted();
        return { url: at, status, contentType: headers['content-type'] ?? '', ...start };
      }
      body.destroy();
      const next = new URL(headers.location, at);
      if (!/^https?:$/.test(next.protocol))
        throw new Error('it redirects to something that is not a web page');
      if (next.host !== at.host || (at.protocol === 'https:' && next.protocol === 'http:')) {
        return { movedTo: next };
      }
      at = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  } catch (error) {
    if (interrupt.aborted) throw new UserError('Interrupted by the user.');
    if (error instanceof UserError) throw error;
    const reason = deadline.aborted
      ? `it took over ${timeoutMs / 1000}s. Try again later`
      : (REASONS[codeOf(error) ?? ''] ?? messageOf(error));
    throw new UserError(`Could not fetch from ${url.host}: ${reason}.`);
  }
}

export async function readStart(body: Readable): Promise<Pick<Download, 'bytes' | 'cut'>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), cut: size > MAX_BYTES };
}
