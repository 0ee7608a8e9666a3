import { messageOf } from '../protocol/errors.ts';
import type { Feature, TurnContext } from '../protocol/feature.ts';
import type { Message } from '../protocol/inbox.ts';
import { clip } from '../protocol/text.ts';
import type { SessionParts } from './engine.ts';

const MAX_QUOTED = 2000;

interface Screening {
  text: string;
  contexts: TurnContext[];
  reworded?: string;
  refusal?: string;
}

/** Messages that passed, and what the features add to them. */
export interface Batch {
  messages: Message[];
  contexts: TurnContext[];
}

export function deliverBatch({ host, inbox, transcript }: SessionParts, { messages, contexts }: Batch): void {
  host.atomically(() => {
    inbox.deliver(messages);
    for (const context of contexts) transcript.append({ type: 'notice', kind: 'notice', ...context });
  });
}

/** Delivers the inbox, once the features have had their say on each message of the user's. */
export async function takeIn(
  parts: SessionParts,
  features: readonly Feature[],
  signal: AbortSignal,
  deliver = (batch: Batch): void => deliverBatch(parts, batch),
): Promise<{ delivered: Message[]; refused: boolean }> {
  const { host, inbox } = parts;
  const screening = features.filter((feature) => feature.beforeTurn);
  const screened = new Map<string, Screening>();
  const isDue = ({ id, kind, text }: Message): boolean =>
    screening.length > 0 && kind === 'user' && screened.get(id)?.text !== text;

  async function screen(text: string): Promise<Screening> {
    const contexts: TurnContext[] = [];
    let reworded: string | undefined;
    for (const feature of screening) {
      const verdict = await feature.beforeTurn?.(text, signal).catch((error: unknown) => {
        if (!signal.aborted) host.tell(messageOf(error), { level: 'warning' });
      });
      signal.throwIfAborted();
      if (verdict && 'refusal' in verdict) return { text, contexts: [], refusal: verdict.refusal };
      if (verdict) contexts.push({ title: verdict.title, text: verdict.text });
      reworded = verdict?.reworded ?? reworded;
    }
    return { text, contexts, reworded };
  }

  // The inbox is asked again each time: messages are sent, edited and dropped while a feature works.
  for (let next; (next = inbox.deliverable().find(isDue));) screened.set(next.id, await screen(next.text));

  const messages = inbox.deliverable();
  const refused = messages.some(({ id }) => screened.get(id)?.refusal !== undefined);
  const delivered = messages
    .filter(({ id }) => screened.get(id)?.refusal === undefined)
    .map((message) => ({ ...message, text: screened.get(message.id)?.reworded ?? message.text }));
  if (messages.length === 0) return { delivered, refused };
  host.atomically(() => {
    for (const { id, text } of messages) {
      const refusal = screened.get(id)?.refusal;
      if (refusal === undefined) continue;
      inbox.drop(id);
      host.tell(`${refusal}\nNot sent: ${clip(text, MAX_QUOTED)}`, { level: 'warning' });
    }
    deliver({
      messages: delivered,
      contexts: delivered.flatMap(({ id }) => screened.get(id)?.contexts ?? []),
    });
  });
  return { delivered, refused };
}
