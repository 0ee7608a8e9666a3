import type { AgentEvent, EventOf } from '../../protocol/event.ts';
import type { Question } from '../../protocol/question.ts';
import { type Draft, draftOf, emptyDraft, textOf } from '../input/draft.ts';
import { followInbox } from './picking.ts';
import { hasDraft, workDraft, workPanel } from './selectors.ts';
import type { Dialog, State } from './store.ts';

/** What an event changes in the live region. The transcript is `TranscriptWriter`'s job. */
export function reduce(state: State, event: AgentEvent, now: number): Partial<State> {
  switch (event.type) {
    case 'session':
      return {
        session: event.info,
        status: { state: 'idle' },
        usage: undefined,
        thinking: false,
        tools: [],
        todos: [],
        work: [],
        team: undefined,
        workDrafts: {},
        inbox: [],
        picked: undefined,
        editing: undefined,
        dialogs: [],
        panel: workPanel(state) ? undefined : state.panel,
      };
    case 'session-info':
      return { session: event.info };
    case 'commands':
      return { commands: event.commands };
    case 'accepted':
      return {
        outbox: state.outbox.filter(({ id }) => id !== event.id),
        workOutbox: state.workOutbox.filter(({ id }) => id !== event.id),
      };
    case 'rejected':
      return { ...takeBack(state, event), ...takeBackFromWork(state, event) };
    case 'inbox':
      return { inbox: event.messages, ...followInbox(state, event.messages) };
    case 'delta':
      return { thinking: event.channel === 'reasoning' };
    case 'delta-reset':
      return { thinking: false };
    case 'tool-start':
      return { tools: [...state.tools, { call: event.call, tail: '' }] };
    case 'tool-progress':
      return {
        tools: state.tools.map((tool) =>
          tool.call.id === event.callId ? { ...tool, tail: event.tail } : tool,
        ),
      };
    case 'item': {
      const { item } = event;
      if (item.type === 'tool') return { tools: state.tools.filter(({ call }) => call.id !== item.callId) };
      return item.type === 'assistant' ? { thinking: false } : {};
    }
    case 'status':
      return {
        status: event.status,
        workingSince: state.status.state === 'working' ? state.workingSince : now,
      };
    case 'usage':
      return { usage: event.usage };
    case 'run-end':
      return { thinking: false, tools: [] };
    case 'question':
      return {
        dialogs: [
          ...withoutDialog(state, event.question.id),
          dialogFor(event.question, isUnasked(state, event.question)),
        ],
      };
    case 'question-closed':
      return { dialogs: withoutDialog(state, event.id) };
    case 'checklist':
      return { todos: event.todos };
    case 'work':
      return { work: event.work };
    case 'work-view':
      return showView(state, event);
    case 'team':
      return { team: event.team };
    default:
      return {};
  }
}

export function withoutDialog(state: State, id: string): Dialog[] {
  return state.dialogs.filter(({ question }) => question.id !== id);
}

/** Whether the user's next keys may be meant for something else. Only a picker that they called up is expected. */
function isUnasked(state: State, { kind, from }: Question): boolean {
  if (kind === 'approval' || from || state.tools.length > 0 || state.dialogs.length > 0) return true;
  if (state.picked || state.setAside || state.panel) return true;
  return hasDraft(state) && state.draft !== state.draftAtAnswer;
}

export function dialogFor(question: Question, guarded: boolean): Dialog {
  const prompt = !guarded && question.choices.length === 1 ? question.choices[0]?.input : undefined;
  return {
    question,
    selected: 0,
    filter: emptyDraft,
    scroll: 0,
    input: prompt && draftOf(prompt.initial ?? ''),
    guarded,
    armed: !guarded,
    seen: !guarded,
    byDigit: false,
  };
}

function showView(state: State, { id, view }: EventOf<'work-view'>): Partial<State> {
  const panel = workPanel(state);
  if (!panel?.watch || panel.selected !== id) return {};
  const { unread } = panel.watch;
  const isRead = unread && view.items.some((item) => item.type === 'user' && item.text.includes(unread));
  return { panel: { ...panel, watch: { ...panel.watch, view, unread: isRead ? undefined : unread } } };
}

/** Puts a refused message back in the composer, ahead of whatever was typed since. */
function takeBack(state: State, { id }: EventOf<'rejected'>): Partial<State> {
  const message = state.outbox.find((sent) => sent.id === id);
  if (!message) return {};
  return {
    outbox: state.outbox.filter((sent) => sent !== message),
    picked: undefined,
    editing: undefined,
    draft: prepended(message.text, state.draft, '\n'),
  };
}

function takeBackFromWork(state: State, { id }: EventOf<'rejected'>): Partial<State> {
  const message = state.workOutbox.find((sent) => sent.id === id);
  if (!message) return {};
  const panel = workPanel(state);
  const draft = prepended(message.text, workDraft(state, message.to), ' ');
  return {
    workOutbox: state.workOutbox.filter((sent) => sent !== message),
    workDrafts: { ...state.workDrafts, [message.to]: draft },
    hint: 'Not sent. The text is kept.',
    panel: panel?.watch ? { ...panel, watch: { ...panel.watch, unread: undefined } } : state.panel,
  };
}

function prepended(text: string, draft: Draft, separator: string): Draft {
  return draftOf([text, textOf(draft)].filter(Boolean).join(separator));
}
