import { Argument, Command, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { DRIVABLE_AGENTS } from '../registry/agents.ts';
import { parseMaxCost, parseMaxTurns } from '../system/budget-values.ts';
import { tuneV8ForWaiting } from '../system/v8-flags.ts';
import { inert } from '../system/text.ts';
import { addMcpCommands } from './commands/mcp/group.ts';
import { addMemoryCommands } from './commands/memory-group.ts';
import { addPluginCommands } from './commands/plugin/group.ts';
import { addSessionCommands } from './commands/session-group.ts';
import { DEFAULT_WAIT_SECONDS, EXIT } from './options.ts';

/** Parses the command line and runs the command, whose code is loaded only now. Resolves to the exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  let code: number = EXIT.done;
  const finish = (exit: number): void => void (code = exit);
  const program = new Command('baton')
    .description(
      'A coding agent that you can talk to while it works, and a way into every agent’s past sessions.',
    )
    .version(manifest.version, '-v, --version')
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(inert(text).replace(/^error:/, 'baton:')) })
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see the usage.');

  withSessionFlags(program.argument('[prompt...]', 'the first message'))
    .option('--draft <text>', 'start with this in the composer, unsent')
    .addOption(imageOption())
    .option('-p, --print', 'the same as baton run, with its flags')
    .action(async (words, flags) => {
      code = flags.print
        ? await (await import('./commands/run.ts')).run(...promptAndFlags(words, flags))
        : await (await import('./commands/interactive.ts')).interactive(...promptAndFlags(words, flags));
    });

  withSessionFlags(program.command('run').description('run one prompt with no interface'))
    .argument('[prompt...]', 'piped input is added to it')
    .addOption(imageOption())
    .option('--json', 'print every event as a line of JSON')
    .addOption(
      new Option('--output-schema <file>', 'print one JSON value that matches this JSON Schema').conflicts([
        'json',
        'detach',
      ]),
    )
    .addOption(new Option('-p, --print').hideHelp())
    .option(
      '--wait <seconds>',
      `how long to wait for shell jobs and wake-ups (default: ${DEFAULT_WAIT_SECONDS})`,
    )
    .addOption(
      new Option('--detach', 'leave it running in the background, and print its id').conflicts('wait'),
    )
    .action(async (words, flags) => {
      code = await (await import('./commands/run.ts')).run(...promptAndFlags(words, flags));
    });

  addSessionCommands(program, finish);

  program
    .command('find')
    .description('search every agent’s past sessions')
    .argument('[query...]', 'without one, list the latest')
    .option('--agent <name>', 'only this agent’s sessions')
    .option('--workspace <folder>', 'only sessions in this folder')
    .option('--since <when>', 'only since a date or an age, such as 2026-03-01 or 7d')
    .option('--file <path>', 'only sessions that changed or read this file or folder')
    .option('--limit <count>', 'at most this many')
    .option('--no-refresh', 'search the index as it is')
    .option('--json', 'print a JSON array')
    .action(async (words, flags) => {
      code = await (await import('./commands/find.ts')).find(words.join(' '), flags);
    });

  program
    .command('show')
    .description('print a past session as Markdown')
    .argument('<session>', 'agent:id, or the start of an id')
    .option('--last <count>', 'only this many messages and tool results, from the end')
    .option('--json', 'print it as JSON, with tool results')
    .action(async (name, flags) => {
      code = await (await import('./commands/show.ts')).show(name, flags);
    });

  program
    .command('usage')
    .description('total the tokens and cost of every agent’s past sessions')
    .addOption(
      new Option('--by <what>', 'what each row is')
        .choices(['day', 'agent', 'model', 'workspace'])
        .default('day'),
    )
    .option('--since <when>', 'only since a date or an age, such as 2026-03-01 or 7d')
    .option('--no-refresh', 'total the index as it is')
    .option('--json', 'print it as JSON')
    .action(async (flags) => {
      code = await (await import('./commands/usage.ts')).usage(flags);
    });

  program
    .command('index')
    .description('bring the index of past sessions up to date')
    .option('--json', 'print the report as JSON')
    .action(async (flags) => {
      code = await (await import('./commands/index.ts')).index(flags);
    });

  program
    .command('forget')
    .description('remove sessions from the index for good')
    .argument('<session...>', 'agent:id, or the start of an id')
    .action(async (names) => {
      code = await (await import('./commands/forget.ts')).forget(names);
    });

  program
    .command('takeover')
    .description('resume any agent’s session here, or continue it in another agent')
    .argument('<agent:id>', 'as `baton find` lists it; any unique start of the id will do')
    .option('--with <agent>', 'continue it in this agent instead')
    .option('--terminal', 'open it in a new tmux pane or terminal window')
    .option('--workspace <folder>', 'go on in this folder')
    .option('--fork', 'go on in a copy of the session')
    .option('--force', 'resume it even if it is open elsewhere')
    .option('--print', 'print the command, its arguments and its folder as JSON, and run nothing')
    .action(async (name, flags) => {
      code = await (await import('./commands/takeover.ts')).takeover(name, flags);
    });

  addMemoryCommands(program);

  program
    .command('doctor')
    .description('check the settings, the model, other agents and the index')
    .option('--model <name>', 'the model or profile to try')
    .option('--trust', 'include this folder’s own settings')
    .option('--json', 'print the findings as JSON')
    .action(async (flags) => {
      code = await (await import('./commands/doctor/doctor.ts')).doctor(flags);
    });

  addMcpCommands(program, finish);
  addPluginCommands(program, finish);

  withSessionFlags(program.command('rpc').description('take commands and give events as JSON lines on stdio'))
    .addOption(new Option('--child', 'read a parent’s terms from the first line').hideHelp())
    .action(async (flags) => {
      code = await (await import('./commands/rpc.ts')).rpc(flags);
    });

  withNewSessionFlags(
    program.command('acp').description('serve an editor over the Agent Client Protocol'),
  ).action(async (flags) => {
    code = await (await import('./commands/acp.ts')).acp(flags);
  });

  program
    .command('init')
    .description('print a shell’s completions and Ctrl+Space widget')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .addHelpText(
      'after',
      '\nIn ~/.bashrc: eval "$(baton init bash)"\nIn ~/.zshrc: eval "$(baton init zsh)"\nIn config.fish: baton init fish | source',
    )
    .action(async (shell) => {
      code = (await import('./commands/init.ts')).init(shell);
    });

  program.command('__host', { hidden: true }).action(async () => {
    tuneV8ForWaiting();
    code = await (await import('./commands/host.ts')).host();
  });

  // Other versions of baton call these two. Each needs a flag, so that a version which lacks the command fails,
  // and does not take its name for a prompt.
  program
    .command('__selftest', { hidden: true })
    .requiredOption('--protocol')
    .action(async () => {
      code = (await import('./commands/selftest.ts')).selftest();
    });

  program
    .command('__tunnel', { hidden: true })
    .requiredOption('--stdio')
    .action(async () => {
      code = await (await import('./commands/tunnel.ts')).tunnel();
    });

  program.command('__complete [words...]', { hidden: true }).action(async (words) => {
    code = await (await import('./commands/init.ts')).printCompletion(program, words);
  });

  program.command('__summon <line>', { hidden: true }).action(async (line) => {
    code = await (await import('./shell/summon.ts')).summon(line);
  });

  try {
    await program.parseAsync(asksToPrint(program, argv) ? ['run', ...argv] : argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Commander has printed its own message.
    return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  }
  return code;
}

/** Whether `-p` comes before any command, whose own flag it would be. */
function asksToPrint(program: Command, argv: string[]): boolean {
  const decisive = new Set(['-p', '--print', '--', ...program.commands.map((command) => command.name())]);
  const first = argv.find((word) => decisive.has(word));
  return first === '-p' || first === '--print';
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function imageOption(): Option {
  return new Option('--image <file>', 'attach an image to the prompt; may be repeated').argParser(collect);
}

function withSessionFlags(command: Command): Command {
  command
    .addOption(new Option('-c, --continue', 'continue the latest session in this folder').conflicts('resume'))
    .option('-r, --resume [id]', 'resume a session')
    .option('--fork', 'with --continue or --resume, go on in a copy of the session');
  return withNewSessionFlags(command);
}

/** In `--worktree "fix the bug"`, the parser takes the prompt for the optional name, which can have no spaces. */
function promptAndFlags<Flags extends { worktree?: string | true }>(
  words: string[],
  flags: Flags,
): [string, Flags] {
  const { worktree } = flags;
  const tookPrompt = words.length === 0 && typeof worktree === 'string' && /\s/.test(worktree);
  return tookPrompt ? [worktree, { ...flags, worktree: true }] : [words.join(' '), flags];
}

function withNewSessionFlags(command: Command): Command {
  const names = ['baton', ...DRIVABLE_AGENTS.map(({ name }) => name)];
  return command
    .option('--agent <name>', `who answers: ${names.slice(0, -1).join(', ')} or ${names.at(-1)}`)
    .option('--model <name>', 'the model or profile to use')
    .option('--base-url <url>', 'the model’s server, such as http://localhost:11434/v1')
    .option('--approval <mode>', 'what needs your approval: plan, strict, prompt, edits, sandbox or auto')
    .option('--allow <rule>', 'allow this for one run, such as "bash(npm test:*)"; may be repeated', collect)
    .option('--deny <rule>', 'forbid this for one run; may be repeated', collect)
    .option('--append-system-prompt <text>', 'add instructions for one run')
    .option('--worktree [name]', 'work in a git worktree on a new branch; /land merges it')
    .option('--max-cost <dollars>', 'stop once this much is spent, sub-agents included', (text) =>
      parseMaxCost(text),
    )
    .option('--max-turns <count>', 'stop a run after this many replies of the model', (text) =>
      parseMaxTurns(text),
    )
    .option('--trust', 'use this folder’s own settings and agent types, for this run')
    .addOption(new Option('--yolo', 'ask for nothing: --approval auto').conflicts('approval'));
}
