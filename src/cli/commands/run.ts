import { randomUUID } from 'node:crypto';
import type { Agent } from '../../protocol/agent.ts';
import { UsageError } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import { inert } from '../../system/text.ts';
import { RunEnding } from '../headless/ending.ts';
import { progressPrinter } from '../headless/progress.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { printJsonLine, serve } from '../headless/serve.ts';
import { DEFAULT_WAIT_SECONDS, EXIT, type SessionFlags } from '../options.ts';

const MAX_WAIT_SECONDS = 7 * 86_400;

const say = (text: string): void => void process.stderr.write(`baton: ${inert(text)}\n`);

export async function run(
  prompt: string,
  { image, ...flags }: SessionFlags & { image?: string[]; json?: boolean; wait?: string; detach?: boolean },
  withoutPrompt = 'There is no prompt to run.',
): Promise<number> {
  if (flags.resume === true) throw new UsageError('--resume needs an id here. `baton find` lists them.');
  // A resumed session's limits were those of an earlier run.
  flags.maxCost ??= 0;
  flags.maxTurns ??= 0;
  const ending = new RunEnding(parseWait(flags.wait), say);
  const text = await withPipedInput(prompt, say);
  if (!text && !image)
    throw new UsageError(`${withoutPrompt} Give one, as in: baton run "explain this project"`);

  const message =
    image || prompt.includes('@')
      ? await (await import('../composer/attachments.ts')).messageWithImages(text, prompt, image)
      : { text };
  if (flags.detach) return (await import('./session.ts')).runDetached(message, flags);

  const print = flags.json ? printJsonLine : progressPrinter();
  const opened = Promise.withResolvers<Agent>();
  const id = randomUUID();
  let refused = false;
  let wasSent = false;

  function emit(event: AgentEvent): void {
    print(event);
    ending.apply(event);
    wasSent ||= event.type === 'item' && event.item.id === id;
    if (event.type !== 'question') return;
    const { id: asked, kind } = event.question;
    refused ||= kind === 'approval';
    void opened.promise.then((agent) =>
      agent.send({ type: 'answer', id: asked, answer: { type: 'unattended' } }),
    );
  }

  const code = await serve({ flags, emit }, (agent) => {
    opened.resolve(agent);
    agent.send({ type: 'send', message: { id, ...message } });
    return ending.exitCode;
  });
  if (code !== EXIT.done) return code;
  // A hook or a command has refused the prompt, and said why.
  if (!refused) return wasSent ? EXIT.done : EXIT.failed;
  const remedy = flags.yolo
    ? 'Your ask and deny rules hold even with --yolo.'
    : 'To allow it, add --approval edits or --yolo.';
  say(`a call needed approval. ${remedy}`);
  return EXIT.refused;
}

function parseWait(given = String(DEFAULT_WAIT_SECONDS)): number {
  if (/^\d+$/.test(given) && Number(given) <= MAX_WAIT_SECONDS) return Number(given);
  throw new UsageError(`--wait must be a number of seconds, from 0 to ${MAX_WAIT_SECONDS}.`);
}
