import { selfCommand } from '../../system/program.ts';
import { interactive } from '../commands/interactive.ts';
import { EXIT } from '../options.ts';

/** What Ctrl+Space runs. The line is only a draft, since it may be half typed or hold a secret. */
export async function summon(line: string): Promise<number> {
  if (!process.env.TMUX) return interactive('', { draft: line });
  const { openInNewTerminal } = await import('../../session/takeover/new-terminal.ts');
  const { command, args } = selfCommand();
  await openInNewTerminal({ command, args: [...args, `--draft=${line}`], cwd: process.cwd() }, process.env);
  return EXIT.done;
}
