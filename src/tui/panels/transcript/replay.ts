import { isDeepStrictEqual } from 'node:util';
import type { AgentEvent, EventOf } from '../../../protocol/event.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { plural } from '../../../system/text.ts';
import { opensSession } from '../../state.ts';

const CUT_OFF = 'This turn was cut off before its reply. Send a message to go on.';

/** `joined` marks a session that was already live. */
export type Opening = EventOf<'session'> & { joined?: boolean };

/**
 * What an event adds to a transcript that shows `shown`. A whole session comes as events that can be printed one by
 * one, with keys read between them.
 */
export function eventsToPrint(shown: SessionView, event: AgentEvent): AgentEvent[] {
  if (event.type === 'session') return openingEvents(event, false);
  if (event.type !== 'snapshot') return [event];
  const { info, items, earlier, status, reply } = event.view;
  if (!info) return [];
  if (!opensSession({ view: shown }, event)) return missedEvents(shown, event.view);
  return [
    ...openingEvents({ type: 'session', info, items, earlier, joined: true }, status.state !== 'idle'),
    ...deltas(reply),
  ];
}

/** The items that follow the last one known. */
export function itemsAfter(known: Item[], items: Item[]): Item[] {
  const ids = new Set(known.map(({ id }) => id));
  return items.slice(items.findLastIndex(({ id }) => ids.has(id)) + 1);
}

function openingEvents(event: Opening, isLive: boolean): AgentEvent[] {
  const { items } = event;
  return [
    { ...event, items: items.slice(0, 1) },
    ...items.slice(1).map(itemEvent),
    ...(!isLive && endsMidTurn(items) ? [warning(CUT_OFF)] : []),
  ];
}

/** What happened while the client was away. */
function missedEvents(shown: SessionView, view: SessionView): AgentEvent[] {
  const items = itemsAfter(shown.items, view.items);
  const skipped = view.earlier - shown.earlier - shown.items.length;
  const completed = items.find((item) => item.type === 'assistant');
  const hasStopped = shown.status.state !== 'idle' && view.status.state === 'idle';
  const ending = hasStopped || !isDeepStrictEqual(shown.lastRun, view.lastRun) ? view.lastRun : undefined;
  const streamed = shown.reply.text;
  const goesOn = skipped <= 0 && (completed ?? view.reply).text.trim().startsWith(streamed.trim());
  // The end of a run keeps what was streamed, as it does for a client that stayed.
  const isKept = goesOn || (ending !== undefined && !completed);

  const events: AgentEvent[] = isKept ? [] : [{ type: 'delta-reset' }];
  if (skipped > 0)
    events.push(warning(`${plural(skipped, 'entry', 'entries')} not shown here. /export has them.`));
  events.push(...items.map(itemEvent));
  if (ending) events.push({ type: 'run-end', ...ending });
  const text = view.reply.text.slice(goesOn && !completed ? streamed.length : 0);
  return [...events, ...deltas({ ...view.reply, text })];
}

function deltas(reply: SessionView['reply']): AgentEvent[] {
  return (['reasoning', 'text'] as const)
    .filter((channel) => reply[channel] !== '')
    .map((channel) => ({ type: 'delta', channel, text: reply[channel] }));
}

function itemEvent(item: Item): AgentEvent {
  return { type: 'item', item };
}

function warning(text: string): AgentEvent {
  return itemEvent({ type: 'info', id: '', at: 0, level: 'warning', text });
}

/** A turn that ends in any other way leaves a reply, or a line that says why there is none. */
function endsMidTurn(items: Item[]): boolean {
  const last = items.at(-1);
  if (!last || last.imported) return false;
  if (last.type !== 'tool') return last.type === 'user';
  // A command that the user ran is no part of a turn.
  return items.some((item) => item.type === 'assistant' && item.calls.some(({ id }) => id === last.callId));
}
