import { type Command, Option } from 'commander';

const actions = (): Promise<typeof import('./memory.ts')> => import('./memory.ts');

/** Declares `baton memory`, without loading its implementation. */
export function addMemoryCommands(program: Command): void {
  const memory = program.command('memory').description('manage the notes that outlast a session');
  const command = (usage: string, description: string, isDefault = false): Command =>
    memory
      .command(usage, { isDefault })
      .description(description)
      .addOption(new Option('--scope <scope>', 'this project, or all of yours').choices(['project', 'user']));

  command('list', 'list the notes', true)
    .option('--json', 'print a JSON array')
    .action(async (flags) => (await actions()).list(flags));
  command('show <file>', 'print a note')
    .option('--json', 'print it as JSON')
    .action(async (file, flags) => (await actions()).show(file, flags));
  command('add <file> [text...]', 'save the text, or piped input')
    .addOption(
      new Option('--type <type>', 'what it is about')
        .choices(['user', 'feedback', 'project', 'reference'])
        .default('project'),
    )
    .option('--name <name>', 'its title (default: the file’s name)')
    .option('--description <text>', 'its line in the index (default: its start)')
    .option('--force', 'replace a note of that name')
    .action(async (file, words, flags) => (await actions()).add(file, words.join(' '), flags));
  command('edit <file>', 'open a note in $VISUAL or $EDITOR').action(async (file, flags) =>
    (await actions()).edit(file, flags),
  );
  command('rm <file>', 'delete a note').action(async (file, flags) => (await actions()).remove(file, flags));
}
