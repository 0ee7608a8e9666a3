import { randomUUID } from 'node:crypto';
import type { Agent } from '../../protocol/agent.ts';
import { UsageError, UserError } from '../../protocol/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import { printProgress } from '../headless/progress.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { printJsonLine, serve } from '../headless/serve.ts';
import { EXIT, type SessionFlags } from '../options.ts';

export async function run(
  prompt: string,
  flags: SessionFlags & { json?: boolean },
  withoutPrompt = 'There is no prompt to run.',
): Promise<number> {
  if (flags.resume === true) throw new UsageError('--resume needs an id here. `baton find` lists them.');
  const text = await withPipedInput(prompt);
  if (!text) throw new UsageError(`${withoutPrompt} Give one, as in: baton run "explain this project"`);

  const print = flags.json ? printJsonLine : printProgress;
  const opened = Promise.withResolvers<Agent>();
  const ended = Promise.withResolvers<number>();
  let refused = false;

  function emit(event: AgentEvent): void {
    print(event);
    if (event.type === 'question') {
      const { id, kind } = event.question;
      refused ||= kind === 'approval';
      void opened.promise.then((agent) => agent.send({ type: 'answer', id, answer: { type: 'unattended' } }));
    }
    if (event.type === 'rejected') ended.reject(new UserError(event.reason));
    if (event.type === 'run-end') ended.resolve(EXIT[event.outcome]);
  }

  const code = await serve({ flags, emit }, (agent) => {
    opened.resolve(agent);
    agent.send({ type: 'send', message: { id: randomUUID(), text } });
    return ended.promise;
  });
  if (code !== EXIT.done || !refused) return code;
  process.stderr.write('baton: a call needed approval. To allow it, add --approval edits or --yolo.\n');
  return EXIT.refused;
}
