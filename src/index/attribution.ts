import type { Item, ItemOf, NewItem } from '../protocol/transcript.ts';
import { closesBrief, opensBrief, splitPrompt } from './baton-prompts.ts';
import { planIn, wordsInResult } from './user-words.ts';

/** What baton starts Codex and pi with, once they hold a brief. */
const CARRY_ON = 'Carry on.';
/** A brief's turns are written in one go. Past this, one whose end is missing hides nothing more. */
const IMPORT_MS = 10_000;

/**
 * Passes on a conversation with each text under its real author. Words that the user gave in a call's result become
 * a turn, a plan becomes part of its reply, and baton's own prompts cease to be the user's.
 */
export function attributing(add: (item: Item) => void): (item: Item) => void {
  let brief: 'open' | 'ended' | undefined;
  let briefAt = 0;

  function addPrompt(prompt: ItemOf<'user'>): void {
    const { id, at, text } = prompt;
    if (brief === 'ended' && text === CARRY_ON) return void (brief = undefined);
    const parts = splitPrompt(text);
    const [first] = parts;
    if (parts.length <= 1 && first?.type !== 'notice') add(prompt);
    else for (const [n, part] of parts.entries()) add({ ...part, id: n ? `${id}.${n}` : id, at });
    briefAt = at;
    brief = opensBrief(text) ? 'open' : closesBrief(text) ? 'ended' : undefined;
  }

  function addQuoted(item: Item): void {
    if (item.type !== 'user' || !closesBrief(item.text)) return add({ ...item, imported: true });
    const closing: NewItem = {
      type: 'notice',
      kind: 'notice',
      title: 'End of the hand-off',
      text: item.text,
    };
    add({ ...closing, id: item.id, at: item.at });
    brief = 'ended';
  }

  return (item) => {
    if (brief === 'open' && item.at - briefAt < IMPORT_MS) addQuoted(item);
    else if (item.type === 'user' && !item.imported) addPrompt(item);
    else {
      brief = undefined;
      add(item.type === 'assistant' ? withPlans(item) : item);
    }
    // An imported result is followed by its words already.
    if (item.type !== 'tool' || item.imported) return;
    const text = wordsInResult(item.name, item.output, item.status !== 'ok');
    if (text) add({ type: 'user', id: `${item.id}.1`, at: item.at, text });
  };
}

function withPlans(reply: ItemOf<'assistant'>): ItemOf<'assistant'> {
  const plans = reply.calls
    .flatMap((call) => planIn(call) ?? [])
    .filter((plan) => !reply.text.includes(plan));
  return plans.length > 0 ? { ...reply, text: [reply.text, ...plans].filter(Boolean).join('\n\n') } : reply;
}
