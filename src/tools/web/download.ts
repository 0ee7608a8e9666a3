import { type Agent, type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { codeOf, messageOf, UserError } from '../../protocol/errors.ts';

/** Counted after decompression. */
export const MAX_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

const HEADERS = {
  'user-agent': 'baton',
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
  'accept-encoding': 'gzip, br',
};
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);
const REASONS: Record<string, string> = {
  ENOTFOUND: 'there is no such host. Check the URL',
  EAI_AGAIN: 'its name could not be looked up. Check the URL and the network',
  ECONNREFUSED: 'the connection was refused. Check the port, and that the server is running',
  ECONNRESET: 'the connection was cut. Try again',
};

export interface Network {
  /** The agent that goes through the user's proxy, if one applies. */
  agentFor(url: URL): Promise<Agent | undefined>;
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
  { agentFor, timeoutMs }: Network,
  interrupt: AbortSignal,
): Promise<Download | { movedTo: URL }> {
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any([interrupt, deadline]);
  try {
    for (let redirects = 0, at = url; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await get(at, await agentFor(at), signal);
      const { statusCode: status = 0, headers } = response;
      if (!REDIRECTS.has(status) || !headers.location) {
        const body = await readStart(response);
        // A body that ends with its connection looks whole when it is aborted.
        signal.throwIfAborted();
        return { url: at, status, contentType: headers['content-type'] ?? '', ...body };
      }
      response.destroy();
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

function get(url: URL, agent: Agent | undefined, signal: AbortSignal): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? secureRequest : plainRequest;
  return new Promise((resolve, reject) => {
    request(url, { headers: HEADERS, agent, signal }, resolve).on('error', reject).end();
  });
}

async function readStart(response: IncomingMessage): Promise<Pick<Download, 'bytes' | 'cut'>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of decompressed(response) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), cut: size > MAX_BYTES };
}

function decompressed(response: IncomingMessage): Readable {
  const create = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase() ?? '');
  // A failure at either end reaches whoever reads the result.
  return create ? pipeline(response, create(), () => {}) : response;
}
