import type { LiveSession } from '../protocol/live.ts';
import type { SessionView } from '../protocol/session-view.ts';
import { oneLine, plural } from '../system/text.ts';
import { isActive, nextWakeUp, timeAhead } from '../system/work-status.ts';

type Summary = Pick<LiveSession, 'state' | 'activity'>;

/** What a session is doing, in the few words that a list has room for. */
export function summarize(view: SessionView): Summary {
  const { state, activity } = stateOf(view);
  return { state, activity: oneLine(activity) };
}

function stateOf(view: SessionView): Summary {
  const { questions, status, calls, lastRun, inbox } = view;
  const [question] = questions;
  if (question) {
    const subject =
      question.kind === 'approval' && question.title.startsWith('Run this command') && question.body;
    return { state: 'needs-you', activity: subject ? `run ${subject.split('\n')[0]}?` : question.title };
  }
  if (status.state === 'working') {
    const call = calls.at(-1)?.call;
    return {
      state: 'working',
      activity: status.detail ?? (call ? `${call.name} ${call.title}` : 'thinking'),
    };
  }
  if (status.limitedUntil) return { state: 'limited', activity: `goes on ${timeAhead(status.limitedUntil)}` };
  const background = backgroundOf(view);
  if (status.state === 'parked' || background)
    return { state: 'parked', activity: background ?? status.detail ?? '' };
  const dueAt = nextWakeUp(view);
  if (dueAt) return { state: 'idle', activity: `wakes at ${new Date(dueAt).toTimeString().slice(0, 5)}` };
  const held = inbox.filter(({ kind }) => kind === 'user').length;
  if (lastRun?.outcome === 'failed') return { state: 'idle', activity: `failed: ${lastRun.error}` };
  return { state: 'idle', activity: held > 0 ? `${plural(held, 'message')} held` : (lastRun?.outcome ?? '') };
}

/** A service is left out: nothing waits for it. */
function backgroundOf({ work, team }: SessionView): string | undefined {
  const active = work.filter((each) => each.kind !== 'service' && isActive(each));
  if (active.length === 0) return undefined;
  if (team && active.some(({ member }) => member)) return `team of ${team.members.length}`;
  return `waiting for ${active.map(({ id }) => id).join(', ')}`;
}
