import { subscribe } from 'node:diagnostics_channel';
import type { ServerResponse } from 'node:http';
import '../../bin/with-resolvers.js';
import { type ModelRequest, type Reply, startModel } from '../../test/support/model-server.ts';

const PIECE = 12;
export const FIRST_WORDS = 'tidy the queue';
export const SHORT_REPLY = 'Noted, SHORTFINISH';

/** A long reply on its way, with times by `performance.now()`. */
export interface Streamed {
  askedAt: Promise<number>;
  lastPieceAt: Promise<number>;
}

export interface BenchModel {
  url: string;
  /** Answers the next turn that says `prompt` with 20 KB, 12 characters every 5 ms. `lastPiece` is the last 12. */
  streamTo(prompt: string, lastPiece: string): Streamed;
}

/** About 650 characters of Markdown. No two are alike, or Gemini CLI would take the reply for a loop. */
export function section(n: number): string {
  return `## Step ${n}: ${FIRST_WORDS}

The worker in \`src/queue${n}.ts\` reads each job, checks its **deadline** and hands it to the pool. When the pool is full the job waits, and the caller sees a promise that settles later. This keeps memory flat, though a *slow* job can hold up ${n + 2} others behind it.

- Read the job and check that its \`id\` is new
- Retry up to ${n + 1} times, doubling the wait each time
- Record the **result** before telling the caller

\`\`\`ts
export async function drain${n}(queue: Job[], limit = ${n * 4}): Promise<number> {
  let done = 0;
  for (const job of queue.splice(0, limit)) {
    if (await run(job, { retries: ${n + 1} })) done += 1; // count successes
  }
  return done;
}
\`\`\`

`;
}

function longReply(lastPiece: string): string {
  let text = '';
  for (let n = 1; text.length < 20_000; n++) text += section(n);
  const wholePieces = Math.ceil((text.length + PIECE) / PIECE) * PIECE;
  return `${`${text}That is all`.padEnd(wholePieces - 1, '.')} ${lastPiece}`;
}

export async function startBenchModel(): Promise<BenchModel> {
  let next:
    | { prompt: string; lastPiece: string; asked(at: number): void; sent(at: number): void }
    | undefined;

  function reply({ tools, messages }: ModelRequest): Reply {
    model.requests.length = 0;
    // A request without tools is a side job, such as naming the session.
    if (tools.length === 0) return { text: 'Bench' };
    const said = messages.slice(messages.findLastIndex(({ role }) => role !== 'user') + 1);
    if (!next || !said.some(({ text }) => text.includes(next!.prompt))) return { text: SHORT_REPLY };
    next.asked(performance.now());
    return { text: longReply(next.lastPiece), chunk: PIECE, chunkMs: 5 };
  }
  const model = await startModel(reply);

  subscribe('http.server.request.start', (message) => {
    const { response } = message as { response: ServerResponse };
    const write = response.write.bind(response);
    response.write = (data: string) => {
      if (next && data.includes(next.lastPiece)) next.sent(performance.now());
      return write(data);
    };
  });

  return {
    url: model.url,
    streamTo(prompt, lastPiece) {
      const [asked, sent] = [Promise.withResolvers<number>(), Promise.withResolvers<number>()];
      next = { prompt, lastPiece, asked: asked.resolve, sent: sent.resolve };
      return { askedAt: asked.promise, lastPieceAt: sent.promise };
    },
  };
}
