import type { Socket } from 'node:net';
import type { HttpResponse } from '../../system/http.ts';

const REST_MS = 33;
/**
 * Text is handed on after this many rests, since each piece costs the host and its clients a frame. The reads in between
 * only show whether the reply has ended, so that its last words do not wait that long.
 */
const RESTS_PER_FRAME = 3;
/** The first words, and short replies, are not held up. */
const PROMPT_CHUNKS = 8;
const TRICKLE_LENGTH = 8 * 1024;

/** Node's own, and undocumented. `pause()` will not do: a paused socket goes on reading into its buffer. */
interface Handle {
  reading?: boolean;
  readStop?(): void;
  readStart?(): void;
}

/**
 * A response's text. While it trickles in, it is left to gather in the kernel between reads, because waking up for
 * each word costs more than all that is then done with it.
 */
export async function* gathered({ body, socket, isComplete }: HttpResponse): AsyncGenerator<string> {
  let chunks = 0;
  for await (const chunk of body.setEncoding('utf8') as AsyncIterable<string>) {
    yield chunk;
    if (++chunks <= PROMPT_CHUNKS || chunk.length >= TRICKLE_LENGTH) continue;
    for (let rests = 0; rests < RESTS_PER_FRAME && !isComplete(); rests++) await rest(socket);
  }
}

async function rest(socket: Socket): Promise<void> {
  // Looked up each time, since a socket that closes loses its handle.
  const handle = (): Handle | undefined => {
    const found = Reflect.get(socket, '_handle') as Handle | null | undefined;
    return found?.reading ? found : undefined;
  };
  handle()?.readStop?.();
  await new Promise((resume) => setTimeout(resume, REST_MS));
  handle()?.readStart?.();
  // The socket is read before the next immediate runs.
  await new Promise((resume) => setImmediate(resume));
}
