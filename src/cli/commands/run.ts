import { randomUUID } from 'node:crypto';
import type { Agent } from '../../protocol/agent.ts';
import { UsageError } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import { RunEnding } from '../headless/ending.ts';
import { progressPrinter } from '../headless/progress.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { Refusals } from '../headless/refusals.ts';
import { printJsonLine, serve } from '../headless/serve.ts';
import { say } from '../stderr.ts';
import { DEFAULT_WAIT_SECONDS, EXIT, type SessionFlags } from '../options.ts';

const MAX_WAIT_SECONDS = 7 * 86_400;
/** How often an answer that does not match `--output-schema` is sent back. */
const MAX_CORRECTIONS = 2;

interface RunOptions extends SessionFlags {
  image?: string[];
  json?: boolean;
  wait?: string;
  detach?: boolean;
  outputSchema?: string;
}

export async function run(
  prompt: string,
  { image, outputSchema, ...flags }: RunOptions,
  withoutPrompt = 'There is no prompt to run.',
): Promise<number> {
  if (flags.resume === true) throw new UsageError('--resume needs an id here. `baton find` lists them.');
  // A resumed session's limits were those of an earlier run.
  flags.maxCost ??= 0;
  flags.maxTurns ??= 0;
  const ending = new RunEnding(parseWait(flags.wait), say);
  const schema =
    outputSchema === undefined
      ? undefined
      : await (await import('../headless/output-schema.ts')).OutputSchema.read(outputSchema);
  const text = await withPipedInput(prompt, say);
  if (!text && !image)
    throw new UsageError(`${withoutPrompt} Give one, as in: baton run "explain this project"`);

  const message =
    image || prompt.includes('@')
      ? await (await import('../composer/attachments.ts')).messageWithImages(text, prompt, image)
      : { text };
  if (schema) message.text += `\n\n${schema.request}`;
  if (flags.detach) return (await import('./session.ts')).runDetached(message, flags);

  const print = flags.json ? printJsonLine : progressPrinter();
  const opened = Promise.withResolvers<Agent>();
  const id = randomUUID();
  const refusals = new Refusals(flags);
  let wasSent = false;
  let answer = '';

  function emit(event: AgentEvent): void {
    if (schema && event.type === 'reply') answer = event.text;
    else print(event);
    ending.apply(event);
    refusals.apply(event);
    wasSent ||= event.type === 'item' && event.item.id === id;
    if (event.type !== 'question') return;
    void opened.promise.then((agent) =>
      agent.send({ type: 'answer', id: event.question.id, answer: { type: 'unattended' } }),
    );
  }

  const code = await serve({ flags, emit }, async (agent) => {
    opened.resolve(agent);
    agent.send({ type: 'send', message: { id, ...message } });
    for (let corrections = 0; ; corrections++) {
      const exit = await ending.exitCode;
      if (!schema || exit !== EXIT.done || !wasSent) return exit;
      const checked = schema.check(answer);
      if ('json' in checked) {
        process.stdout.write(`${checked.json}\n`);
        return EXIT.done;
      }
      say(`the answer does not match the schema: ${checked.faults}.`);
      if (corrections === MAX_CORRECTIONS) return EXIT.failed;
      ending.reopen();
      agent.send({ type: 'send', message: { id: randomUUID(), text: schema.correction(checked.faults) } });
    }
  });
  refusals.advice.forEach(say);
  if (code !== EXIT.done) return code;
  if (refusals.neededApproval) return EXIT.refused;
  // A hook or a command has refused the prompt, and said why.
  return wasSent ? EXIT.done : EXIT.failed;
}

function parseWait(given = String(DEFAULT_WAIT_SECONDS)): number {
  if (/^\d+$/.test(given) && Number(given) <= MAX_WAIT_SECONDS) return Number(given);
  throw new UsageError(`--wait must be a number of seconds, from 0 to ${MAX_WAIT_SECONDS}.`);
}
