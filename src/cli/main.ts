import { CommanderError } from 'commander';
import { codeOf, messageOf, UsageError } from '../system/errors.ts';
import { inert } from '../system/text.ts';
import { EXIT } from './options.ts';
import { runProgram } from './program.ts';

export async function main(argv: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? EXIT.done : EXIT.failed));
  const code = await runProgram(argv).catch(report);
  // Not before stdout has drained, which on a pipe takes time; and no later, whatever timers are left.
  process.stdout.write('', () => process.exit(code));
}

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  process.stderr.write(`baton: ${inert(messageOf(error))}\n`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
