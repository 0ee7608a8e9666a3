import { type Command, Option } from 'commander';

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const TRUST = 'include this folder’s own servers';

/** Adds `baton mcp`. `finish` is given the exit code. */
export function addMcpCommands(program: Command, finish: (code: number) => void): void {
  const mcp = program.command('mcp').description('manage MCP servers, or be one');

  mcp
    .command('add')
    .description('add a server: a command after --, or a URL')
    .argument('<name>')
    .argument('<command-or-url...>')
    .option('-s, --scope <scope>', 'user (the default), or project for .mcp.json')
    .option('-t, --transport <kind>', 'stdio, http or sse (default: http for a URL)')
    .option('-e, --env <NAME=value>', 'a variable for the command; repeatable', repeated)
    .option('-H, --header <header>', 'such as "Authorization: Bearer …"; repeatable', repeated)
    .option('--client-id <id>', 'an OAuth client that you registered by hand')
    .option('--callback-port <port>', 'the port in that client’s redirect address')
    .showHelpAfterError('Put -- before a command with options: baton mcp add <name> -- npx -y <package>')
    .action(async (name, words, flags) =>
      finish(await (await import('./manage.ts')).add(name, words, flags)),
    );

  mcp
    .command('list')
    .description('connect to each server and show its state')
    .option('--trust', TRUST)
    .action(async (flags) => finish(await (await import('./probe.ts')).list(flags)));

  mcp
    .command('test')
    .alias('get')
    .description('list a server’s tools, or fail with the reason')
    .argument('[name]', 'without one, test them all')
    .option('--trust', TRUST)
    .action(async (name, flags) => finish(await (await import('./probe.ts')).test(name, flags)));

  mcp
    .command('login')
    .description('sign in to a server with OAuth')
    .argument('<name>')
    .option('--no-browser', 'only print the address, to open on another machine')
    .option('--trust', TRUST)
    .action(async (name, flags) => finish(await (await import('./login.ts')).login(name, flags)));

  mcp
    .command('logout')
    .description('forget a server’s sign-in')
    .argument('<name>')
    .option('--trust', TRUST)
    .action(async (name, flags) => finish(await (await import('./login.ts')).logout(name, flags)));

  mcp
    .command('remove')
    .description('remove a server')
    .argument('<name>')
    .option('-s, --scope <scope>', 'user or project, if it is in both')
    .action(async (name, flags) => finish(await (await import('./manage.ts')).remove(name, flags)));

  mcp
    .command('serve')
    .description('give another agent baton’s history and memory tools, on stdio')
    .option('--sessions', 'also let it list, start, message and wait for sessions, within the flags below')
    .option('--approval <mode>', 'the loosest mode that it may use (default: the one in your settings)')
    .addOption(new Option('--yolo', '--approval auto').conflicts('approval'))
    .option('--allow <rule>', 'allow this in its sessions; repeatable', repeated)
    .option('--deny <rule>', 'forbid this in its sessions; repeatable', repeated)
    .option('--agent <name>', 'who answers in its sessions')
    .option('--model <name>', 'the model or profile for them')
    .option('--base-url <url>', 'the model’s server')
    .option('--trust', 'use this folder’s own settings in them')
    .action(async (flags) => finish(await (await import('./serve.ts')).serve(flags)));
}
