import type { Command, Option } from 'commander';
import { AGENTS } from '../../registry/agents.ts';

interface Candidate {
  word: string;
  description?: string;
}

/** Folders are left to the shell, which knows how to quote them. */
export type ShellCompletion = Candidate[] | 'folders';

/** What may stand for the last of `words`, the command line after `baton` up to the cursor. */
export async function complete(program: Command, words: readonly string[]): Promise<ShellCompletion> {
  const before = words.flatMap(splitAssignment);
  // bash passes `--agent=co` as three words, and the other shells as one.
  const current = before.pop()?.replace(/^=$/, '') ?? '';
  let command = program;
  let awaiting: Option | undefined;
  let operands = 0;

  for (const word of before) {
    if (word === '--') return [];
    const subcommand = operands === 0 && command.commands.find((each) => each.name() === word);
    if (word.startsWith('-')) awaiting = command.options.find((each) => takesValue(each, word));
    else if (awaiting) awaiting = word === '=' ? awaiting : undefined;
    else if (subcommand) command = subcommand;
    else operands++;
  }

  const found = await candidates(command, awaiting, operands, current);
  return found === 'folders' ? found : found.filter(({ word }) => word.startsWith(current));
}

function splitAssignment(word: string): string[] {
  return /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? [word];
}

function takesValue(option: Option, flag: string): boolean {
  return (option.required || option.optional) && [option.long, option.short].includes(flag);
}

async function candidates(
  command: Command,
  awaiting: Option | undefined,
  operands: number,
  current: string,
): Promise<ShellCompletion> {
  const help = command.createHelp();
  if (current.startsWith('-')) {
    return help
      .visibleOptions(command)
      .flatMap(({ long, description }) => (long ? { word: long, description } : []));
  }
  if (awaiting) return valuesOf(awaiting);
  const subcommands = operands === 0 ? help.visibleCommands(command) : [];
  return [
    ...subcommands.map((each) => ({ word: each.name(), description: each.description() })),
    ...plain(command.registeredArguments[operands]?.argChoices),
  ];
}

async function valuesOf({ long, flags, argChoices }: Option): Promise<ShellCompletion> {
  if (flags.endsWith('<folder>')) return 'folders';
  if (long === '--agent' || flags.endsWith('<agent>')) return plain(AGENTS.map(({ name }) => name));
  if (long === '--approval')
    return plain((await import('../../protocol/event.ts')).approvalModeSchema.options);
  return plain(argChoices);
}

function plain(words: readonly string[] = []): Candidate[] {
  return words.map((word) => ({ word }));
}
