import { fstatSync } from 'node:fs';
import { UsageError } from '../../system/errors.ts';
import { MAX_MESSAGE_LENGTH } from '../../protocol/inbox.ts';
import { guessEncoding } from '../../system/code-page.ts';
import { decode } from '../../system/encoding.ts';

const SILENCE_MS = 3000;
/** The most bytes that a prompt within the length limit can take. */
const MAX_BYTES = 3 * MAX_MESSAGE_LENGTH;
const USE_A_FILE = 'Save it to a file and name that instead.';

/** The prompt from the command line, followed by whatever was piped in. */
export async function withPipedInput(prompt: string, say: (text: string) => void): Promise<string> {
  if (process.stdin.isTTY) return prompt.trim();
  // A shell's pipe is deliberate, however slow its writer. Programs often leave a socket open by default.
  const optional = prompt.trim() !== '' && fstatSync(0).isSocket();
  const bytes = await readStdin(optional, say);
  const encoding = await guessEncoding(bytes);
  if (!encoding) throw new UsageError(`The piped input is binary, not text. ${USE_A_FILE}`);
  const parts = [prompt, decode(bytes, encoding)].filter((part) => part.trim());
  const text = parts.join('\n\n').trim();
  if (text.length > MAX_MESSAGE_LENGTH) throw tooLong();
  return text;
}

function readStdin(optional: boolean, say: (text: string) => void): Promise<Buffer> {
  const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
  const chunks: Buffer[] = [];
  let size = 0;
  const silence = setTimeout(() => {
    if (optional && size === 0) {
      say('nothing came on stdin, so it is left out. To skip this wait, add </dev/null.');
      resolve(Buffer.alloc(0));
    } else say('waiting for the end of piped input. If there is none, add </dev/null.');
  }, SILENCE_MS);

  process.stdin
    .on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_BYTES) reject(tooLong());
      else chunks.push(chunk);
    })
    .on('end', () => resolve(Buffer.concat(chunks)))
    .on('error', reject);
  return promise.finally(() => {
    clearTimeout(silence);
    // Not destroyed: Node 24 would close a file's descriptor 0, and abort once a thread had reused and closed it.
    process.stdin.pause();
  });
}

function tooLong(): UsageError {
  return new UsageError(
    `The input is over ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters. ${USE_A_FILE}`,
  );
}
