import type { AgentEvent, Status } from '../../../protocol/event.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import { oneLine } from '../../../system/text.ts';
import { definePanel } from '../../define-panel.tsx';
import type { Space } from '../../panel.ts';
import { canBackground, opensSession, type TuiState } from '../../state.ts';
import { INDENT } from '../../text/layout.ts';
import { dottedWithin } from '../../text/rows.ts';
import { duration } from '../../text/units.ts';
import { glyphs, theme } from '../../theme.ts';
import { isComposing } from '../composer/state.ts';

const SPINNER_MS = 120;
const MIN_REASON = 20;
const INTERRUPT = 'esc to interrupt';

interface ProgressState {
  /** Whether reasoning is what last streamed. */
  thinking: boolean;
  /** When the state last changed to working, moved on by each wait for the user. */
  workingSince: number;
  /** Present while a question is open, which stops the timer. */
  waitingSince: number | undefined;
}

declare module '../../state.ts' {
  interface TuiState extends ProgressState {}
}

interface Props extends ProgressState {
  status: Status;
  canInterrupt: boolean;
  canDetach: boolean;
}

/** A blank row under the output, and during a run one that says what it is doing and how to stop it. */
export const Progress = definePanel({
  priority: 'high',
  initial: { thinking: false, workingSince: 0, waitingSince: undefined } satisfies ProgressState,
  reduce: reduceProgress,
  select: (state) => ({ run: runOf(state) }),
  tick: ({ run }) => run && SPINNER_MS,
  draw: ({ run }, space) =>
    ['', ...(run ? [progressRow(run, space)] : [])].slice(0, Math.max(0, space.spare)),
});

function reduceProgress(state: TuiState, event: AgentEvent, now: number): Partial<TuiState> {
  const workingSince =
    state.view.status.state === 'working' && !opensSession(state, event) ? state.workingSince : now;
  switch (event.type) {
    case 'snapshot':
      return {
        workingSince: workingSince === now ? turnStart(event.view, now) : workingSince,
        waitingSince: event.view.questions.length > 0 ? (state.waitingSince ?? now) : undefined,
        thinking: event.view.reply.reasoning !== '' && event.view.reply.text === '',
      };
    case 'status':
      return { workingSince };
    case 'question':
      return { waitingSince: state.waitingSince ?? now };
    case 'question-closed': {
      if (state.view.questions.some(({ id }) => id !== event.id)) return {};
      const waited = now - Math.max(state.waitingSince ?? now, workingSince);
      return { workingSince: workingSince + waited, waitingSince: undefined };
    }
    case 'delta':
      return { thinking: event.channel === 'reasoning' };
    case 'item':
      return event.item.type === 'assistant' ? { thinking: false } : {};
    case 'session':
      return { thinking: false, waitingSince: undefined };
    case 'delta-reset':
    case 'run-end':
      return { thinking: false };
    default:
      return {};
  }
}

/** For a client that joins during a turn. Another machine's clock may be ahead. */
function turnStart({ items }: SessionView, now: number): number {
  const first = items.findLast(({ type }) => type === 'user' || type === 'notice') ?? items[0];
  return Math.min(now, first?.at || now);
}

function runOf(state: TuiState): Props | undefined {
  const { view, dialogs, thinking, workingSince, waitingSince } = state;
  if (state.overlay?.type === 'dashboard') return undefined;
  if (view.status.state !== 'working' || dialogs.length > 0) return undefined;
  // Elsewhere Esc only goes back.
  const canInterrupt = isComposing(state) && state.picked === undefined;
  return {
    status: view.status,
    thinking,
    workingSince,
    waitingSince,
    canInterrupt,
    canDetach: canBackground(state),
  };
}

function progressRow(run: Props, { width: columns, now }: Space): string {
  const spinner = glyphs.spinner[Math.floor(now / SPINNER_MS) % glyphs.spinner.length] ?? '';
  const width = columns - 2 * INDENT.length;
  const { detail, retry } = run.status;
  const parts = [
    retry
      ? countdown(retry, now, width - ` · ${INTERRUPT}`.length)
      : oneLine(detail ?? (run.thinking ? 'thinking' : 'working')),
    !retry && duration(Math.max(0, (run.waitingSince ?? now) - run.workingSince)),
    run.canInterrupt && INTERRUPT,
    run.canDetach && 'ctrl+b to background',
  ];
  const text = dottedWithin(width, parts, parts.slice(1).toReversed());
  return `${INDENT}${theme.accent(spinner)} ${theme.dim(text)}`;
}

/** A long reason is cut, so that the time left and the way out still show. */
function countdown(
  { reason, attempt, attempts, at }: NonNullable<Status['retry']>,
  now: number,
  width: number,
): string {
  const count = attempts === undefined ? '' : ` ${attempt} of ${attempts - 1}`;
  const when =
    at > now ? `retry${count} in ${duration(Math.ceil((at - now) / 1000) * 1000)}` : `retrying${count}`;
  return `${oneLine(reason, Math.max(MIN_REASON, width - ` · ${when}`.length))} · ${when}`;
}
