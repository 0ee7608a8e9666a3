import type { AgentEvent } from '../protocol/event.ts';
import type { Ending } from './record.ts';

/** What a child has shown since it was given work. */
interface Progress {
  answers: readonly string[];
  parkedAnswer?: string;
  busy: boolean;
  /** A user's message is waiting in its inbox. */
  messageWaiting: boolean;
  /** The ids of the messages that it has yet to accept or reject. */
  unacknowledged: readonly string[];
}

/** A child has `progress` exactly when it has work. */
export type ChildState =
  /** No process and no work. */
  | { phase: 'off'; progress?: undefined }
  /** A team's member, whose process waits for mail. */
  | { phase: 'idle'; progress?: undefined }
  /** Waiting for its turn, or for its last process to end. */
  | { phase: 'queued'; progress: Progress }
  | { phase: 'working'; progress: Progress }
  /** The user has its session open, so no process may start. */
  | { phase: 'taken-over'; progress?: Progress };

export type ChildInput =
  | { type: 'assigned'; messageId?: string }
  /** Its process has been started, and is sent these messages. */
  | { type: 'started'; messageIds: readonly string[] }
  | { type: 'event'; event: AgentEvent }
  | { type: 'ended'; keepsProcess: boolean }
  | { type: 'taken-over' }
  | { type: 'handed-back' };

const NO_PROGRESS: Progress = { answers: [], busy: false, messageWaiting: false, unacknowledged: [] };

export function hasProcess({ phase }: ChildState): boolean {
  return phase === 'working' || phase === 'idle';
}

/** The one place where a child's state changes. An input that does not apply changes nothing. */
export function transition(state: ChildState, input: ChildInput): ChildState {
  const { phase, progress } = state;
  switch (input.type) {
    case 'assigned': {
      const before = progress ?? NO_PROGRESS;
      const next = { ...before, unacknowledged: before.unacknowledged.concat(input.messageId ?? []) };
      if (phase === 'taken-over') return { phase, progress: next };
      return { phase: hasProcess(state) ? 'working' : 'queued', progress: next };
    }
    case 'started':
      if (phase !== 'queued') return state;
      return { phase: 'working', progress: { ...NO_PROGRESS, unacknowledged: input.messageIds } };
    case 'event':
      return phase === 'working' ? { phase, progress: progressAfter(progress, input.event) } : state;
    case 'ended':
      if (phase === 'taken-over') return { phase };
      return { phase: input.keepsProcess && hasProcess(state) ? 'idle' : 'off' };
    case 'taken-over':
      // What it had answered is outdated by what the user does next. Its messages still wait.
      return {
        phase: 'taken-over',
        progress: progress && { ...NO_PROGRESS, unacknowledged: progress.unacknowledged },
      };
    case 'handed-back':
      if (phase !== 'taken-over') return state;
      return progress ? { phase: 'queued', progress } : { phase: 'off' };
  }
}

function progressAfter(progress: Progress, event: AgentEvent): Progress {
  switch (event.type) {
    case 'reply':
      if (event.parked) return { ...progress, parkedAnswer: event.text };
      return { ...progress, answers: [...progress.answers, event.text] };
    case 'inbox': {
      const messageWaiting = event.messages.some(({ kind, state }) => kind === 'user' && state === 'waiting');
      return { ...progress, messageWaiting };
    }
    case 'status':
      return { ...progress, busy: event.status.state !== 'idle' };
    case 'accepted':
    case 'rejected':
      return { ...progress, unacknowledged: progress.unacknowledged.filter((id) => id !== event.id) };
    default:
      return progress;
  }
}

/** How its work ends, if the event that led to `state` ends it. A member reports by mail, and so owes no answer. */
export function endingOf(
  state: ChildState,
  event: AgentEvent,
  { owesAnswer }: { owesAnswer: boolean },
): Ending | undefined {
  if (state.phase !== 'working') return undefined;
  if (event.type === 'rejected') return cutShort(state, 'failed', `It refused a message: ${event.reason}`);
  if (event.type === 'run-end' && event.outcome === 'interrupted')
    return cutShort(state, 'stopped', 'It was interrupted before it finished.');
  if (event.type === 'run-end' && event.outcome === 'failed')
    return cutShort(state, 'failed', event.error ?? 'It gave no reason.');
  if (event.type !== 'status' && event.type !== 'accepted') return undefined;

  // Idle is not enough: a message that crossed with its last answer will set it going again.
  if (state.progress.busy || state.progress.messageWaiting || awaitsAcknowledgement(state)) return undefined;
  const answer = answerOf(state);
  if (answer !== undefined) return { state: 'done', text: answer };
  return { state: owesAnswer ? 'failed' : 'done', text: 'It ended without an answer.' };
}

/** Keeps what it had answered by then. */
export function cutShort(child: ChildState, state: Ending['state'], reason: string): Ending {
  const answer = answerOf(child);
  return { state, text: answer ? `${reason}\n\nIt had said:\n${answer}` : reason };
}

export function awaitsAcknowledgement({ progress }: ChildState): boolean {
  return progress !== undefined && progress.unacknowledged.length > 0;
}

function answerOf({ progress }: ChildState): string | undefined {
  return progress?.answers.join('\n\n') || progress?.parkedAnswer;
}
