import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../system/errors.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import { oneLine } from '../system/text.ts';
import { isActive } from '../system/work-status.ts';
import type { Work } from '../protocol/work.ts';
import { defineTool } from '../tools/define-tool.ts';
import { titled } from '../tools/title.ts';

const MIN_SECONDS = 5;
const MAX_SECONDS = 86_400;
const MAX_SCHEDULED = 50;

/** A wake-up that only checks on some work, and so has no point once all of that has ended. */
const pollSchema = z.object({ id: z.string(), work: z.array(z.string()) });

const clamped = (seconds: number): number =>
  Math.round(Math.min(Math.max(seconds, MIN_SECONDS), MAX_SECONDS));

/** A wake-up is a message in the inbox with a time on it, which is how it survives a restart. */
export function wakeupFeature(host: SessionHost): Feature {
  const polls = host.slot('polls', z.array(pollSchema));
  let scheduled = 0;

  const tool = defineTool({
    name: 'schedule_wakeup',
    description: 'Get a prompt back after a delay, to check on something later. Returns at once.',
    schema: z.object({
      delay_seconds: z.number(),
      prompt: z.string().optional(),
      reason: z.string().optional(),
      polling: z.boolean().optional().describe('false: wake even if the background work has ended'),
    }),
    effect: 'internal',
    async run({ delay_seconds, prompt, reason, polling = true }) {
      if (scheduled >= MAX_SCHEDULED) {
        throw new UserError(`${MAX_SCHEDULED} wake-ups are already scheduled. Wait for one of them.`);
      }
      const id = randomUUID();
      const seconds = clamped(delay_seconds);
      const text = prompt?.trim() || 'continue';
      const work = polling ? awaited(host.work.list()) : [];
      host.atomically(() => {
        const title = oneLine(reason?.trim() || text);
        host.post({ id, kind: 'wakeup', text, title, dueAt: Date.now() + seconds * 1000 });
        if (work.length > 0) polls.set([...(polls.get() ?? []), { id, work }]);
      });
      const unless = work.length > 0 ? `, unless ${work.join(' and ')} ended first` : '';
      return { output: `You will be woken in ${seconds} seconds${unless}.` };
    },
    title: ({ delay_seconds, prompt, reason }) =>
      titled(reason?.trim() || prompt?.trim() || 'continue', `in ${clamped(delay_seconds)}s`),
  });

  function dropFinishedPolls(active: readonly string[]): void {
    const all = polls.get() ?? [];
    const finished = all.filter((poll) => !poll.work.some((id) => active.includes(id)));
    if (finished.length === 0) return;
    host.atomically(() => {
      for (const { id } of finished) host.retract(id);
      polls.set(all.filter((poll) => !finished.includes(poll)));
    });
  }

  return {
    tools: () => [tool],
    observe(event) {
      if (event.type === 'work') dropFinishedPolls(awaited(event.work));
      if (event.type === 'inbox') scheduled = event.messages.filter(({ kind }) => kind === 'wakeup').length;
    },
  };
}

function awaited(work: readonly Work[]): string[] {
  return work.filter((each) => isActive(each) && each.kind !== 'service').map(({ id }) => id);
}
