import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../system/errors.ts';
import type { Feature } from '../protocol/feature.ts';
import { oneLine, plural } from '../system/text.ts';
import type { SessionParts } from '../session/engine.ts';

const MAX_LOOPS = 10;
const MAX_RUNS = 500;
const MIN_SECONDS = 10;
const MAX_SECONDS = 86_400;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const EXAMPLE = '/loop 5m check the deploy';

const loopSchema = z.object({
  number: z.number(),
  /** As it was typed. */
  interval: z.string(),
  prompt: z.string(),
  runs: z.number(),
  /** The loop's one message in the inbox. There is none from its delivery to the answer. */
  messageId: z.string().optional(),
});
type Loop = z.infer<typeof loopSchema>;

/** `/loop`. Each repeat is a wake-up that is set only once the last has run, so none can pile up. */
export function loopsFeature({ host, inbox }: SessionParts): Feature {
  const slot = host.slot('loops', z.array(loopSchema));
  const all = (): Loop[] => slot.get() ?? [];
  const others = ({ number }: Loop): Loop[] => all().filter((each) => each.number !== number);
  const save = (loop: Loop): void => slot.set([...others(loop), loop].sort((a, b) => a.number - b.number));
  const isWaiting = (loop: Loop): boolean => inbox.pending().some(({ id }) => id === loop.messageId);

  function schedule(loop: Loop, seconds: number): void {
    const id = randomUUID();
    host.atomically(() => {
      save({ ...loop, messageId: id });
      const dueAt = Date.now() + seconds * 1000;
      host.post({ id, kind: 'wakeup', when: 'after-run', text: loop.prompt, title: label(loop), dueAt });
    });
  }

  function end(loop: Loop, why = ''): void {
    host.atomically(() => {
      slot.set(others(loop));
      if (loop.messageId) host.retract(loop.messageId);
    });
    host.tell(`Stopped loop ${loop.number} after ${plural(loop.runs, 'run')}${why}.`);
  }

  function scheduleRepeats(): void {
    const spent = all().filter((loop) => !isWaiting(loop));
    if (spent.length === 0) return;
    host.atomically(() => {
      for (const loop of spent) {
        if (loop.runs < MAX_RUNS) schedule(loop, secondsOf(loop.interval));
        else end(loop, ', which is the limit');
      }
    });
  }

  function start(interval: string, prompt: string): void {
    secondsOf(interval);
    if (!prompt) throw new UserError(`Say what to repeat, as in ${EXAMPLE}.`);
    if (all().length >= MAX_LOOPS) {
      throw new UserError(`A session holds up to ${MAX_LOOPS} loops. End one with /loop stop <number>.`);
    }
    const number = (all().at(-1)?.number ?? 0) + 1;
    schedule({ number, interval, prompt, runs: 0 }, 0);
    host.tell(`Loop ${number} runs now and then every ${interval}. /loop stop ${number} ends it.`);
    // After Esc, nothing would start it.
    inbox.release();
  }

  function stop(which: string): void {
    const chosen = all().filter(({ number }) => ['', 'all', String(number)].includes(which));
    if (chosen.length === 0) throw new UserError('There is no such loop to stop. /loop list shows them.');
    for (const loop of chosen) end(loop);
  }

  function list(): void {
    const lines = all().map((loop) => `${label(loop)} · ${loop.runs} of ${MAX_RUNS} runs`);
    host.tell(lines.join('\n') || `There are no loops. Start one with ${EXAMPLE}.`, { passing: true });
  }

  function run(argument: string): void {
    const [first = ''] = argument.split(/\s/, 1);
    const rest = argument.slice(first.length).trim();
    if (first === '' || first === 'list') return list();
    return first === 'stop' ? stop(rest) : start(first, rest);
  }

  return {
    commands: () => [
      { name: 'loop', summary: 'Repeat a prompt; also list, stop', argument: '<interval> <prompt>', run },
    ],
    open: scheduleRepeats,
    observe(event) {
      // A run that parks may not end for hours, so its reply counts too.
      if (event.type === 'reply' || event.type === 'run-end') scheduleRepeats();
      if (event.type === 'item') {
        const delivered = all().find(({ messageId }) => messageId === event.item.id);
        if (delivered) save({ ...delivered, runs: delivered.runs + 1, messageId: undefined });
      }
      if (event.type === 'inbox') {
        const dropped = all().find((loop) => loop.messageId && !isWaiting(loop));
        if (dropped) end(dropped);
      }
    },
  };
}

function label({ number, interval, prompt }: Loop): string {
  return `loop ${number}, every ${interval}: ${oneLine(prompt, 60)}`;
}

function secondsOf(interval: string): number {
  if (!/^(\d+[smhd])+$/.test(interval)) {
    throw new UserError(
      `"${oneLine(interval, 20)}" is not an interval like 30s, 5m or 1h30m. Try ${EXAMPLE}.`,
    );
  }
  const seconds = [...interval.matchAll(/(\d+)(.)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
  if (seconds < MIN_SECONDS || seconds > MAX_SECONDS) {
    throw new UserError(`Choose an interval from ${MIN_SECONDS}s to ${MAX_SECONDS / 3600}h.`);
  }
  return seconds;
}
