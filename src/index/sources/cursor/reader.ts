import type { Reader } from '../reader.ts';
import { editorChats } from './editor.ts';
import { transcripts } from './transcripts.ts';

/** The editor also writes transcripts of its chats, but its own store has their times and results. */
export const cursorReader: Reader = {
  list(context) {
    const files = transcripts(context);
    const chats = editorChats(context, new Set(files.map(({ name }) => name)));
    const inEditor = new Set(chats.map(({ name }) => name));
    return [...chats, ...files.filter(({ name }) => !inEditor.has(name))];
  },
};
