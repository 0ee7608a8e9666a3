import type { Answerer } from '../../engine/agent-switch.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { timeAhead } from '../../system/work-status.ts';

/** In `fallback`, it stands for no other agent: the session waits for the reset. */
export const WAIT = 'wait';
export const STOP = 'stop';

interface LimitQuestion {
  /** Who met which limit, and when that ends. */
  reason: string;
  others: Answerer[];
  resetsAt: number | undefined;
  /** The setting as it stands. */
  fallback: string[];
  save(fallback: string[]): Promise<void>;
}

/** The name of who goes on, `WAIT` or `STOP`. Nothing if there was no answer. */
export async function askAtLimit(
  host: SessionHost,
  { reason, others, resetsAt, fallback, save }: LimitQuestion,
  signal: AbortSignal,
): Promise<string | undefined> {
  const choices = others.map(({ name, label, profile }) => ({
    id: name,
    label: `Continue with ${profile ? `the profile ${label}` : label}`,
  }));
  if (resetsAt) choices.push({ id: WAIT, label: `Wait, and go on ${timeAhead(resetsAt)}` });
  if (choices.length === 0) return undefined;
  const body = others.length > 0 ? 'Whoever continues is sent this conversation.' : undefined;
  // It appears unbidden, so a stray Enter must not answer it.
  const answer = await host.ask(
    {
      kind: 'approval',
      title: reason,
      body,
      choices: [...choices, { id: STOP, label: 'Stop', refuses: true }],
    },
    signal,
  );
  if (answer.type === 'choice' && answer.id === STOP) return STOP;
  if (answer.type !== 'choice' || !choices.some(({ id }) => id === answer.id)) return undefined;

  const remembered = [...new Set([...fallback, answer.id])];
  const again = await host.ask(
    {
      kind: 'choice',
      title: 'Do that unasked from now on?',
      choices: [
        { id: 'once', label: 'Only this time' },
        { id: 'always', label: 'Always', detail: `saves fallback: [${remembered.join(', ')}]` },
      ],
    },
    signal,
  );
  if (again.type === 'choice' && again.id === 'always') await save(remembered);
  return answer.id;
}
