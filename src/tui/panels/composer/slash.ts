import type { SlashInfo } from '../../../protocol/event.ts';
import { parseSlash } from '../../../system/slash-syntax.ts';
import type { ScreenCommand, TuiContext } from '../../bindings.ts';
import type { TuiState } from '../../state.ts';
import { completableDraft } from './state.ts';

export const BASIC_COMMANDS: ScreenCommand[] = [
  { name: 'help', summary: 'Show keys and commands', run: ({ viewer }) => viewer.showHelp() },
  { name: 'copy', summary: 'Copy the last reply, as Markdown', run: ({ viewer }) => viewer.copyReply() },
  {
    name: 'details',
    summary: 'Read tool output and reasoning in full',
    run: ({ viewer }) => viewer.showDetails(),
  },
  { name: 'quit', summary: 'Leave baton', run: (context) => context.quit() },
];

export function allCommands(state: TuiState): SlashInfo[] {
  return [...state.screenCommands, ...state.view.commands].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export function usageOf({ name, argument }: SlashInfo): string {
  return argument ? `/${name} ${argument}` : `/${name}`;
}

/** The commands that the draft could become: those that start with it, then those that contain it. */
export function completionsOf(state: TuiState): SlashInfo[] {
  const text = completableDraft(state)?.text ?? '';
  if (state.editing || /\s/.test(text) || !(text === '/' || parseSlash(text))) return [];
  const typed = text.slice(1);
  return allCommands(state)
    .filter(({ name }) => name.includes(typed))
    .toSorted((a, b) => Number(b.name.startsWith(typed)) - Number(a.name.startsWith(typed)));
}

export function runSlash(context: TuiContext, name: string, argument: string): void {
  const local = context.store.getState().screenCommands.find((command) => command.name === name);
  if (local) local.run(context, argument);
  else if (name === 'takeover' && argument === '') context.finder.open('');
  else context.send({ type: 'slash', name, argument });
}
