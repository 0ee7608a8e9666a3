import manifest from '../../package.json' with { type: 'json' };
import { codeOf, describeFailure, UsageError } from '../system/errors.ts';
import { log, LOG_FILE, openLog } from '../system/log.ts';
import { EXIT } from './options.ts';
import { say } from './stderr.ts';

export async function main(argv: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? EXIT.done : EXIT.failed));
  // Node sends unhandled rejections here too.
  process.on('uncaughtException', crash);
  const code = await run(argv).catch(report);
  // Not before stdout has drained, which on a pipe takes time; and no later, whatever timers are left.
  process.stdout.write('', () => process.exit(code));
}

async function run(argv: string[]): Promise<number> {
  if (LOG_FILE) startLog(LOG_FILE, argv);
  // The usual start has nothing to parse, so the first frame does not wait for the parser to load.
  if (argv.length === 0) return (await import('./commands/interactive.ts')).interactive('', {});
  return (await import('./program.ts')).runProgram(argv);
}

function startLog(file: string, argv: string[]): void {
  try {
    openLog(file);
  } catch (error) {
    throw new UsageError(
      `Cannot write the log ${file} (${codeOf(error)}). Set BATON_LOG to a file that you can write to.`,
    );
  }
  const { version: node, platform, ppid: parent } = process;
  // Only the first word: a flag's value may be a key that baton has yet to learn of.
  log('start', { version: manifest.version, node, platform, parent, command: argv[0]?.split('=')[0] });
}

function crash(error: unknown): void {
  // The TUI listens too while it is open: it puts the terminal back, and then fails with this error.
  if (process.listenerCount('uncaughtException') === 1) process.exit(report(error));
}

function report(error: unknown): number {
  say(describeFailure(error));
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
