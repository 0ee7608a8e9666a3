import { setTimeout as sleep } from 'node:timers/promises';
import { summarize } from '../../../host/summary.ts';
import type { SessionView } from '../../../protocol/event.ts';
import type { Question } from '../../../protocol/question.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { UserError } from '../../../system/errors.ts';
import { clipMiddle, tagged } from '../../../system/text.ts';
import { endedItems, lastAnswer } from '../../headless/last-answer.ts';
import { withClient } from '../../headless/script-client.ts';

/** How long a host may take to show its session. */
const JOIN_MS = 4000;
const MAX_QUESTION = 8000;

/** Says how a session stands once it is at rest, `ms` have passed or `stop` aborts. Throws if its run did not finish. */
export function waitFor(id: string, ms: number, stop: AbortSignal): Promise<string> {
  const deadline = AbortSignal.timeout(ms + JOIN_MS);
  return withClient(
    { flags: { resume: id }, onlyIfLive: true },
    async (client) => {
      try {
        await client.opened();
      } catch (error) {
        if (deadline.aborted) throw error;
        return describeDone(await endedItems(id));
      }
      await Promise.race([
        client.atRest(),
        sleep(ms, undefined, { signal: stop, ref: false }).catch(() => {}),
      ]);
      return describe(client.view);
    },
    deadline,
  );
}

function describe(view: SessionView): string {
  const { state, activity } = summarize(view);
  if (state === 'needs-you') {
    const remedy = `Only the user can answer. Ask them to run: baton attach ${view.info?.id.slice(0, 8)}`;
    return ['The session needs the user.', ...view.questions.map(describeQuestion), remedy].join('\n');
  }
  if (state !== 'idle')
    return `The session is not done yet (${state}: ${activity}). Call session_wait again.`;
  const { outcome = 'done', error } = view.lastRun ?? {};
  if (outcome !== 'done') throw new UserError(error ?? 'The run was interrupted.');
  return describeDone(view.items);
}

function describeQuestion({ title, body, diff, kind, choices, from }: Question): string {
  const options = kind === 'choice' ? choices.map(({ label }) => `- ${label}`) : [];
  const text = [title, body, diff, ...options].filter(Boolean).join('\n');
  return tagged('question', clipMiddle(text, MAX_QUESTION), { from });
}

function describeDone(items: Item[]): string {
  const answer = lastAnswer(items);
  // If a hook refused the last message, the answer is to the one before.
  const warnings = items
    .slice(items.findLastIndex(({ type }) => type === 'assistant') + 1)
    .flatMap((item) => (item.type === 'info' && item.level !== 'info' ? tagged('warning', item.text) : []));
  const said = answer === undefined ? 'It gave no answer.' : tagged('answer', answer);
  return ['The session is idle.', said, ...warnings].join('\n');
}
