import type { Attached } from '../../../protocol/composer-services.ts';
import type { Message } from '../../../protocol/inbox.ts';
import { parseSlash } from '../../../system/slash-syntax.ts';
import { oneLine } from '../../../system/text.ts';
import type { TuiContext } from '../../bindings.ts';
import {
  type Draft,
  editDraft,
  emptyDraft,
  pasteAtCursor,
  pasteInto,
  replaceText,
  textOf,
} from '../../input/draft.ts';
import { prepended } from '../../input/field.ts';
import type { Key } from '../../input/keys.ts';
import { expandPastes } from '../../input/pastes.ts';
import { INDENT } from '../../text/layout.ts';
import { hasHeldMessages } from '../queue/state.ts';
import { attachDropped, hasImageLabel, namesImage } from './images.ts';
import { allCommands, runSlash } from './slash.ts';
import { isShellDraft } from './state.ts';

/** An idle agent takes a message within this time, so listing it as waiting would only flash. */
const DELIVERY_GRACE_MS = 200;

export function setDraft({ store }: TuiContext, draft: Draft): void {
  // Typing leaves the list of waiting messages, unless it is one of them that is being typed.
  store.setState(({ editing, picked }) => ({ draft, completion: 0, picked: editing && picked }));
}

/** Returns whether the key meant anything to the draft. */
export function editComposer(context: TuiContext, key: Key): boolean {
  const state = context.store.getState();
  const draft =
    key.type === 'paste'
      ? pasteInto(state.draft, key.text)
      : editDraft(state.draft, key, state.size.columns - INDENT.length);
  if (!draft) return false;
  setDraft(context, draft);
  attachDropped(context, key, state);
  return true;
}

export function openPaste(context: TuiContext): void {
  const { draft } = context.store.getState();
  const paste = pasteAtCursor(draft);
  if (paste) setDraft(context, replaceText(draft, paste.text, paste));
}

/** Up brings the draft back, since Ctrl+C is easily pressed by mistake. */
export function clearDraft(context: TuiContext): void {
  const { draft, prompts } = context.store.getState();
  context.store.setState({ prompts: [...new Set([outgoingText(draft), ...prompts])], recall: undefined });
  setDraft(context, emptyDraft);
}

/** A collapsed paste that starts with `!` or `/` is not a command: the user never saw it as one. */
function outgoingText(draft: Draft): string {
  const text = textOf(draft).trimEnd();
  return /^[!/]/.test(text) && text[0] !== draft.text[0] ? ` ${text}` : text;
}

export function submitDraft(context: TuiContext, when: Message['when']): void {
  if (context.services.isAttaching) return context.services.afterAttaching(() => submitDraft(context, when));
  const state = context.store.getState();
  const text = outgoingText(state.draft);
  const name = parseSlash(text)?.name;
  // Until the agent has listed its commands, only it can tell which exist.
  if (
    name &&
    state.view.commands.length > 0 &&
    !allCommands(state).some((command) => command.name === name)
  ) {
    const hint = `No command /${oneLine(name, 24)}. See /help, or start with a space to send it as text.`;
    return context.store.setState({ hint });
  }
  if ((name || isShellDraft(state)) && hasImageLabel(state.draft.text))
    return context.store.setState({ hint: 'A command takes no image. Send the image in a message.' });
  setDraft(context, { ...emptyDraft, killed: expandPastes(state.draft.killed, state.draft.pastes) });
  context.store.setState({ recall: undefined });
  if (text) context.services.remember(text);
  if (isShellDraft(state)) runShell(context, text.slice(1));
  else if (text) submit(context, text, when, state.draft.text);
  else if (hasHeldMessages(state)) context.send({ type: 'release' });
}

function runShell({ store, send }: TuiContext, command: string): void {
  if (store.getState().view.status.state === 'working')
    store.setState({ hint: 'Your command runs once this step ends.' });
  send({ type: 'slash', name: 'shell', argument: command });
}

/** Runs `text` if it is a slash command, and otherwise sends it. `typed` is the text without its collapsed pastes. */
export function submit(context: TuiContext, text: string, when: Message['when'], typed = text): void {
  const slash = parseSlash(text);
  if (slash) return runSlash(context, slash.name, slash.argument);
  if (!namesImage(typed)) return sendMessage(context, { text }, when);

  const { store, services } = context;
  const { view, machine } = store.getState();
  const sent = view.items.flatMap((item) => (item.type === 'user' && item.images) || []);
  const earlier = [...store.getState().rewoundImages, ...sent];
  const message = { text, typed, earlier, workspace: view.info?.workspace, isRemote: Boolean(machine) };
  services.attach(async (composer) => {
    try {
      sendMessage(context, await composer.withImages(message), when);
    } catch (error) {
      store.setState(({ draft }) => ({ draft: prepended(text, draft, '\n') }));
      throw error;
    }
  });
}

function sendMessage(context: TuiContext, content: Attached, when: Message['when']): void {
  const { store } = context;
  const { outbox, view } = store.getState();
  const message: Message = { id: crypto.randomUUID(), kind: 'user', ...content, when };
  store.setState({ outbox: [...outbox, message] });
  if (view.status.state !== 'working') {
    store.setState({ justSent: message.id });
    setTimeout(() => {
      if (store.getState().justSent === message.id) store.setState({ justSent: undefined });
    }, DELIVERY_GRACE_MS).unref();
  }
  context.send({ type: 'send', message });
}
