import { UsageError } from '../../protocol/errors.ts';
import { MAX_MESSAGE_LENGTH } from '../../protocol/inbox.ts';

/** A caller may leave stdin open with nothing to write, so silence gets a word of explanation. */
const SILENCE_MS = 3000;

/** The prompt from the command line, followed by whatever was piped in. */
export async function withPipedInput(prompt: string): Promise<string> {
  if (process.stdin.isTTY) return prompt.trim();
  const hint = setTimeout(() => {
    process.stderr.write('baton: waiting for the end of piped input. If there is none, add </dev/null.\n');
  }, SILENCE_MS);
  let piped = '';
  for await (const text of process.stdin.setEncoding('utf8')) {
    clearTimeout(hint);
    piped += text;
    if (piped.length + prompt.length > MAX_MESSAGE_LENGTH) {
      const limit = MAX_MESSAGE_LENGTH.toLocaleString('en');
      throw new UsageError(`The input is over ${limit} characters. Save it to a file and name that instead.`);
    }
  }
  clearTimeout(hint);
  return [prompt, piped]
    .filter((part) => part.trim())
    .join('\n\n')
    .trim();
}
