import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { SUMMARISER } from '../../../../src/engine/native/context/summary-prompt.ts';
import type { ModelRequest, Script } from '../../../support/model-server.ts';
import { createSandbox } from '../../../support/sandbox.ts';
import { openSession } from '../../../support/session.ts';

const isSummarising = (request: ModelRequest) => request.system === SUMMARISER;
export const allText = (request: ModelRequest) => request.messages.map(({ text }) => text).join('\n');
export const sizeOf = (request: ModelRequest) => JSON.stringify(request.raw).length / 4;
/** A text of about that many tokens. Its lines differ, or as a reply it would be cut off as a loop. */
export const filler = (tokens: number) =>
  Array.from(
    { length: tokens / 10 },
    (_, line) => `lorem ipsum dolor sit amet, ${`${line}`.padEnd(11, '.')}\n`,
  ).join('');

interface Options {
  answer?: Script;
  summarise?: Script;
  config?: string;
}

/** A session whose model answers summarising requests from one script, and all others from another. */
export async function setUp({ answer = () => ({ text: 'ok' }), summarise, config = '' }: Options = {}) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel((request) =>
    isSummarising(request) ? (summarise?.(request) ?? { text: 'THE NOTES' }) : answer(request),
  );
  const home = (sandbox.env.BATON_HOME = join(sandbox.home, 'baton'));
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, 'config.yaml'), config);

  async function open(flags = {}) {
    const session = await openSession(sandbox, { yolo: true, ...flags });
    return {
      ...session,
      async turn(text: string) {
        const ended = session.all('run-end').length;
        session.say(text);
        await expect.poll(() => session.all('run-end').length, { interval: 5 }).toBe(ended + 1);
      },
      summaries: () => session.items().filter(({ type }) => type === 'summary'),
      told: (words: string) =>
        session.seen('item', ({ item }) => item.type === 'info' && item.text.includes(words)),
      compacted: () => session.seen('item', ({ item }) => item.type === 'summary'),
    };
  }

  return {
    open,
    session: await open(),
    write: (name: string, text: string) => writeFileSync(join(sandbox.workspace, name), text),
    steps: () => model.requests.filter((request) => !isSummarising(request)),
    summarising: () => model.requests.filter(isSummarising),
  };
}
