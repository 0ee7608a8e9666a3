import type { Message } from '../../protocol/inbox.ts';
import { oneLine } from '../../protocol/text.ts';
import { type Draft, draftOf, editDraft, emptyDraft, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';
import { hasHeldMessages } from '../state/selectors.ts';
import { INDENT } from '../text/layout.ts';
import type { Context } from './context.ts';
import { moveSelection } from './selection.ts';
import { allCommands, completionsOf, parseSlash, runSlash } from './slash.ts';

/** An idle agent takes a message within this time, so listing it as waiting would only flash. */
const DELIVERY_GRACE_MS = 200;

export function setDraft({ store }: Context, draft: Draft): void {
  // Typing leaves the list of waiting messages, unless it is one of them that is being typed.
  store.setState(({ editing, picked }) => ({ draft, completion: 0, picked: editing && picked }));
}

/** Returns whether the key meant anything to the draft. */
export function editComposer(context: Context, key: Key): boolean {
  const state = context.store.getState();
  const draft = editDraft(state.draft, key, state.size.columns - INDENT.length);
  if (draft) setDraft(context, draft);
  return draft !== undefined;
}

export function submitDraft(context: Context, when: Message['when']): void {
  const state = context.store.getState();
  const text = textOf(state.draft).trimEnd();
  const name = parseSlash(text)?.name;
  // Until the agent has listed its commands, only it can tell which exist.
  if (name && state.commands.length > 0 && !allCommands(state).some((command) => command.name === name)) {
    const hint = `No command /${oneLine(name, 24)}. See /help, or start with a space to send it as text.`;
    return context.store.setState({ hint });
  }
  setDraft(context, emptyDraft);
  if (text) submit(context, text, when);
  else if (hasHeldMessages(state)) context.send({ type: 'release' });
}

/** Runs `text` if it is a slash command, and otherwise sends it. */
export function submit(context: Context, text: string, when: Message['when']): void {
  const slash = parseSlash(text);
  if (slash) return runSlash(context, slash.name, slash.argument);

  const { store } = context;
  const { outbox, status } = store.getState();
  const message: Message = { id: crypto.randomUUID(), kind: 'user', text, when };
  store.setState({ outbox: [...outbox, message] });
  if (status.state !== 'working') {
    store.setState({ justSent: message.id });
    setTimeout(() => {
      if (store.getState().justSent === message.id) store.setState({ justSent: undefined });
    }, DELIVERY_GRACE_MS).unref();
  }
  context.send({ type: 'send', message });
}

export function moveCompletion({ store }: Context, by: number): void {
  store.setState((state) => ({
    completion: moveSelection(state.completion, by, completionsOf(state).length),
  }));
}

/** Fills the selected command in, and with `run` runs it too, unless it needs an argument. */
export function acceptCompletion(context: Context, { run }: { run: boolean }): void {
  const state = context.store.getState();
  const command = completionsOf(state)[state.completion];
  if (!command) return;
  setDraft(context, draftOf(`/${command.name} `));
  if (run && !command.argument?.startsWith('<')) submitDraft(context, 'next-step');
}
