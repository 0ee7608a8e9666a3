import type { SlashInfo } from '../../protocol/event.ts';
import { COMMAND_ALIASES, type SCREEN_COMMANDS } from '../../protocol/screen-commands.ts';
import { completableDraft } from '../state/composing.ts';
import type { State } from '../state/store.ts';
import type { Context } from './context.ts';
import { openPage } from './team-pages.ts';

interface LocalCommand extends SlashInfo {
  name: (typeof SCREEN_COMMANDS)[number];
  run(context: Context, argument: string): void;
}

/** The commands that concern only the screen. The agent lists and runs all others. */
const LOCAL_COMMANDS: LocalCommand[] = [
  {
    name: 'find-sessions',
    argument: '[query]',
    summary: "Search every agent's past sessions and take one over",
    run: (context, query) => context.finder.open(query),
  },
  { name: 'help', summary: 'Show keys and commands', run: ({ reader }) => reader.showHelp() },
  { name: 'copy', summary: 'Copy the last reply, as Markdown', run: ({ reader }) => reader.copyReply() },
  {
    name: 'details',
    summary: 'Read tool output and reasoning in full',
    run: ({ reader }) => reader.showDetails(),
  },
  { name: 'quit', summary: 'Leave baton', run: (context) => context.quit() },
  {
    name: 'team',
    summary: "Show the team's members, tasks and mail",
    run: (context) => openPage(context, 'team'),
  },
];

export function allCommands(state: State): SlashInfo[] {
  return [...LOCAL_COMMANDS, ...state.commands].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export function usageOf({ name, argument }: SlashInfo): string {
  return argument ? `/${name} ${argument}` : `/${name}`;
}

/** The commands that the draft could become: those that start with it, then those that contain it. */
export function completionsOf(state: State): SlashInfo[] {
  const typed = /^\/([\w:-]*)$/.exec(completableDraft(state)?.text ?? '')?.[1];
  if (typed === undefined || state.editing) return [];
  return allCommands(state)
    .filter(({ name }) => name.includes(typed))
    .toSorted((a, b) => Number(b.name.startsWith(typed)) - Number(a.name.startsWith(typed)));
}

/** A path such as `/etc/hosts is wrong` is not a command. */
export function parseSlash(text: string): { name: string; argument: string } | undefined {
  const [start, name] = /^\/([\w:-]+)(?:\s|$)/.exec(text) ?? [];
  return start && name
    ? { name: COMMAND_ALIASES.get(name) ?? name, argument: text.slice(start.length).trim() }
    : undefined;
}

export function runSlash(context: Context, name: string, argument: string): void {
  const local = LOCAL_COMMANDS.find((command) => command.name === name);
  if (local) local.run(context, argument);
  else if (name === 'takeover' && argument === '') context.finder.open('');
  else context.send({ type: 'slash', name, argument });
}
