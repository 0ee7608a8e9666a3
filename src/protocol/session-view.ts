// Imports types alone, so that the first frame does not load zod.
import type { AgentEvent, SessionView } from './event.ts';
import type { Item } from './transcript.ts';
import { withLatestImages } from './images.ts';

export type { SessionView };

/** Raised when a client of the last version could no longer follow. New events and fields do not raise it. */
export const PROTOCOL_VERSION = 1;

/** How much of a conversation a client is shown when it opens or joins a session. */
export const RECENT_ITEMS = 60;

const NO_REPLY = { text: '', reasoning: '' };

export const EMPTY_VIEW: SessionView = {
  commands: [],
  items: [],
  earlier: 0,
  reply: NO_REPLY,
  calls: [],
  status: { state: 'idle' },
  questions: [],
  inbox: [],
  todos: [],
  work: [],
};

/**
 * The session after one more event. The host makes its snapshots with this and clients follow with it, so they cannot
 * disagree. What an event leaves alone keeps its identity.
 */
export function reduceView(view: SessionView, event: AgentEvent): SessionView {
  switch (event.type) {
    case 'snapshot':
      return event.view;
    case 'session':
      return { ...EMPTY_VIEW, info: event.info, items: event.items, earlier: event.earlier };
    case 'session-info':
      return { ...view, info: event.info };
    case 'commands':
      return { ...view, commands: event.commands };
    case 'inbox':
      return { ...view, inbox: event.messages };
    case 'delta':
      return { ...view, reply: { ...view.reply, [event.channel]: view.reply[event.channel] + event.text } };
    case 'delta-reset':
      return { ...view, reply: NO_REPLY };
    case 'tool-start':
      return { ...view, calls: [...view.calls, { call: event.call, tail: '' }] };
    case 'tool-progress': {
      const { callId, tail } = event;
      return {
        ...view,
        calls: view.calls.map((each) => (each.call.id === callId ? { ...each, tail } : each)),
      };
    }
    case 'item':
      return withItem(view, event.item);
    case 'status':
      return { ...view, status: event.status };
    case 'usage':
      return { ...view, usage: event.usage };
    case 'run-end': {
      const { outcome, error, limit } = event;
      return { ...view, reply: NO_REPLY, calls: [], lastRun: { outcome, error, limit } };
    }
    case 'closed': {
      const { reply, calls, status, questions, work } = EMPTY_VIEW;
      return { ...view, reply, calls, status, questions, work, team: undefined };
    }
    case 'question':
      return {
        ...view,
        questions: [...view.questions.filter(({ id }) => id !== event.question.id), event.question],
      };
    case 'question-closed':
      return { ...view, questions: view.questions.filter(({ id }) => id !== event.id) };
    case 'checklist':
      return { ...view, todos: event.todos };
    case 'work':
      return { ...view, work: event.work };
    case 'team':
      return { ...view, team: event.team };
    default:
      return view;
  }
}

function withItem(view: SessionView, item: Item): SessionView {
  const items = withLatestImages([...view.items, item].slice(-RECENT_ITEMS));
  return {
    ...view,
    items,
    earlier: view.earlier + view.items.length + 1 - items.length,
    reply: item.type === 'assistant' ? NO_REPLY : view.reply,
    calls: item.type === 'tool' ? view.calls.filter(({ call }) => call.id !== item.callId) : view.calls,
  };
}
