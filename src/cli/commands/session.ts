// Scripts as clients of a session in a host: `baton run --detach` and `baton session send|wait|stop`.

import { summarize } from '../../host/summary.ts';
import type { Attached } from '../../protocol/composer-services.ts';
import type { SessionView } from '../../protocol/session-view.ts';
import type { Item } from '../../protocol/transcript.ts';
import { UsageError } from '../../system/errors.ts';
import { inert, inertJson } from '../../system/text.ts';
import { endedItems, lastAnswer, storedSession } from '../headless/last-answer.ts';
import { progressPrinter } from '../headless/progress.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { ScriptClient, withClient } from '../headless/script-client.ts';
import { say } from '../stderr.ts';
import { EXIT, type SessionFlags, targetNamed } from '../options.ts';

export function runDetached(
  message: Attached,
  { json, ...flags }: SessionFlags & { json?: boolean },
): Promise<number> {
  return withClient({ flags }, async (client) => {
    await client.send(message);
    const id = client.view.info?.id ?? '';
    for (const item of client.view.items) {
      if (item.type === 'info' && item.level !== 'info' && item.at >= performance.timeOrigin) say(item.text);
    }
    process.stdout.write(`${json ? inertJson({ id }) : id}\n`);
    return EXIT.done;
  });
}

/** Starts a host for a session that has none. */
export async function send(
  name: string,
  words: string,
  flags: { afterRun?: boolean; wait?: boolean },
): Promise<number> {
  const text = await withPipedInput(words, say);
  if (!text)
    throw new UsageError(
      `There is no message. Give one, as in: baton session send ${inert(name)} "run the tests"`,
    );
  return withClient({ ...targetNamed(name), continuesRun: true }, async (client) => {
    await client.send({ text, when: flags.afterRun ? 'after-run' : 'next-step' });
    if (!flags.wait) return EXIT.done;
    const print = progressPrinter();
    // The answer is printed at the end, once, whenever it came.
    await client.atRest((event) => event.type === 'reply' || print(event));
    return report(client.view, name);
  });
}

export async function wait(name: string): Promise<number> {
  const target = targetNamed(name);
  return withClient({ ...target, onlyIfLive: true }, async (client) => {
    try {
      await client.opened();
    } catch (error) {
      if (target.machine) throw error;
      printAnswer(await endedItems(String(target.flags.resume)));
      return EXIT.done;
    }
    await client.atRest();
    return report(client.view, name);
  });
}

export async function stop(name: string): Promise<number> {
  const target = targetNamed(name);
  const client = new ScriptClient({ ...target, onlyIfLive: true });
  try {
    await client.opened();
  } catch (error) {
    if (target.machine) throw error;
    // An unknown id is still an error.
    await storedSession(String(target.flags.resume));
    say('That session is not running.');
    return EXIT.done;
  }
  await client.link.leave('stop');
  return EXIT.done;
}

function report(view: SessionView, name: string): number {
  if (view.questions.length > 0) {
    say(`It needs you: ${summarize(view).activity} To answer, run: baton attach ${name}`);
    return EXIT.refused;
  }
  const { outcome = 'done', error } = view.lastRun ?? {};
  if (outcome === 'done') printAnswer(view.items);
  else say(error ?? 'The run was interrupted.');
  return EXIT[outcome];
}

function printAnswer(items: Item[]): void {
  const answer = lastAnswer(items);
  if (answer !== undefined) process.stdout.write(`${inert(answer)}\n`);
}
