import { setTimeout as sleep } from 'node:timers/promises';
import { type BenchModel, FIRST_WORDS, SHORT_REPLY } from './model.ts';
import type { Pane } from './pane.ts';
import type { Sample } from './report.ts';
import { cpuMs, proportionalMb, residentMb } from './usage.ts';

/** Characters that no agent shows by itself. */
const TYPED = /[ßø]/;
const LETTERS = 'abcdefghijklmnopqrstuvwxyz';

/** Types at the launch and, from the first paint on, every 20 ms, until a character shows. Then goes on typing. */
export async function start(pane: Pane): Promise<Sample> {
  pane.type('ß');
  const echoed = pane.shown((screen) => TYPED.test(screen));
  await pane.shown((screen) => /\S/.test(screen));
  const retry = setInterval(() => pane.type('ø'), 20);
  const readyMs = (await echoed.finally(() => clearInterval(retry))) - pane.startedAt;
  return { readyMs, earlyEchoMs: Math.max(...(await echo(pane, 30, () => 30))) };
}

export async function idle(pane: Pane): Promise<Sample> {
  await sleep(2000);
  const before = { cpu: cpuMs(pane.pid), bytes: pane.bytes };
  await sleep(2000);
  return {
    idleCpuMs: cpuMs(pane.pid) - before.cpu,
    idleBytes: pane.bytes - before.bytes,
    idleMb: residentMb(pane.pid),
    idlePssMb: proportionalMb(pane.pid),
  };
}

/** Keys go out whether or not the last has shown, so a stall counts against every key that it delays. */
export async function echo(
  pane: Pane,
  keys: number,
  pauseMs = (key: number) => 70 + ((key * 37) % 81),
): Promise<number[]> {
  let text = '';
  const waits: { typedAt: number; shown: Promise<number> }[] = [];
  for (let key = 0; key < keys; key++) {
    await sleep(pauseMs(key));
    text += key === 0 ? 'þ' : LETTERS[key % LETTERS.length];
    waits.push({ shown: pane.shown(text), typedAt: performance.now() });
    pane.type(text.at(-1)!);
  }
  const delays = await Promise.all(waits.map(async ({ typedAt, shown }) => (await shown) - typedAt));
  await erase(pane);
  return delays;
}

async function erase(pane: Pane): Promise<void> {
  const isEmpty = (screen: string): boolean => !TYPED.test(screen) && !screen.includes('þ');
  const backspaces = setInterval(() => pane.type('\x7f'), 10);
  await pane.shown(isEmpty).finally(() => clearInterval(backspaces));
}

async function submit(pane: Pane, text: string): Promise<void> {
  pane.type(text);
  await pane.shown(text);
  // Some agents take an Enter straight after a burst of text as part of a paste.
  await sleep(300);
  pane.type('\r');
}

/** One long reply that is only watched, then one that is typed over. */
export async function stream(pane: Pane, model: BenchModel): Promise<Sample> {
  // What only a first request costs stays out of the figures.
  await submit(pane, 'hello there');
  await pane.shown(SHORT_REPLY);
  await sleep(1000);

  const { askedAt, lastPieceAt } = model.streamTo('first long answer', 'ZEBRAFINISH1');
  await submit(pane, 'first long answer');
  const before = { cpu: cpuMs(pane.pid), bytes: pane.bytes, clears: pane.screen.clears };
  const [firstAt, lastAt] = await Promise.all([pane.shown(FIRST_WORDS), pane.shown('ZEBRAFINISH1')]);
  // The closing redraw belongs to the reply.
  await sleep(1000);
  const watched = {
    streamCpuS: (cpuMs(pane.pid) - before.cpu) / 1000,
    streamKb: (pane.bytes - before.bytes) / 1024,
    streamedMb: residentMb(pane.pid),
    streamedPssMb: proportionalMb(pane.pid),
    clears: pane.screen.clears - before.clears,
    firstTextMs: firstAt - (await askedAt),
    lastTextMs: lastAt - (await lastPieceAt),
  };

  model.streamTo('second long answer', 'ZEBRAFINISH2');
  await submit(pane, 'second long answer');
  await pane.shown((screen) => !screen.includes('ZEBRAFINISH1'));
  return { ...watched, streamEchoMs: await echo(pane, 60) };
}
