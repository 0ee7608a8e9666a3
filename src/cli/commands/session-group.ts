import type { Command } from 'commander';

const ID = ['<id>', 'as `baton ps` lists it; any unique start will do'] as const;

/** The commands for sessions that run in hosts. `finish` is given the exit code. */
export function addSessionCommands(program: Command, finish: (code: number) => void): void {
  program
    .command('ps')
    .description('list the live sessions')
    .option('--all', 'add recent ones')
    .option('--json', 'print a JSON array')
    .action(async (flags) => finish(await (await import('./ps.ts')).ps(flags)));

  program
    .command('attach')
    .description('open a live session, or the dashboard of them all')
    .argument('[id]', ID[1])
    .action(async (id?: string) => {
      const { interactive } = await import('./interactive.ts');
      finish(
        await interactive('', id ? { resume: id, attaches: true } : { dashboard: true, attaches: true }),
      );
    });

  const session = program.command('session').description('message, wait for, question or stop a session');
  session
    .command('send')
    .description('send a message, starting the session if it is not live')
    .argument(...ID)
    .argument('[message...]', 'piped input is added to it')
    .option('--after-run', 'queue it for after the present run')
    .option('--wait', 'then wait, and print the answer')
    .action(async (id, words, flags) =>
      finish(await (await import('./session.ts')).send(id, words.join(' '), flags)),
    );
  session
    .command('wait')
    .description('wait until it is idle or needs you, and print its last answer')
    .argument(...ID)
    .action(async (id) => finish(await (await import('./session.ts')).wait(id)));
  session
    .command('ask')
    .description("put a question to any agent's past session, leaving it as it is")
    .argument('<session>', 'as `baton find` or `baton ps` lists it')
    .argument('[question...]', 'piped input is added to it')
    .option('--json', 'print a JSON object')
    .option('-m, --model <name>', "baton's model or profile, for a session that cannot be forked")
    .option('--base-url <url>', "that model's server")
    .action(async (name, words, flags) =>
      finish(await (await import('./session-ask.ts')).ask(name, words.join(' '), flags)),
    );
  session
    .command('stop')
    .description('end it, with all that it is running')
    .argument(...ID)
    .action(async (id) => finish(await (await import('./session.ts')).stop(id)));
}
