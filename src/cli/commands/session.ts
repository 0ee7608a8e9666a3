// Scripts as clients of a session in a host: `baton run --detach` and `baton session send|wait|stop`.

import { randomUUID } from 'node:crypto';
import { locatePaths } from '../../config/paths.ts';
import { Registry } from '../../host/registry.ts';
import { liveSessions } from '../../host/sessions.ts';
import { summarize } from '../../host/summary.ts';
import type { EventSink } from '../../protocol/agent.ts';
import type { Attached } from '../../protocol/composer-services.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Message } from '../../protocol/inbox.ts';
import type { SessionLink } from '../../protocol/live.ts';
import { EMPTY_VIEW, reduceView, type SessionView } from '../../protocol/session-view.ts';
import type { SessionTarget } from '../../protocol/target.ts';
import type { Item } from '../../protocol/transcript.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { inert, inertJson } from '../../system/text.ts';
import { progressPrinter } from '../headless/progress.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { EXIT, type SessionFlags, targetNamed } from '../options.ts';

/** Enough to hold the last answer, behind the lines that follow it. */
const LAST_ITEMS = 20;

const say = (text: string): void => void process.stderr.write(`baton: ${inert(text)}\n`);

/** A link that can be awaited. Once it has closed, every wait rejects with the reason. */
class ScriptClient {
  readonly link: SessionLink;
  view: SessionView = EMPTY_VIEW;
  #onEvent: EventSink | undefined;
  #failure: Error | undefined;

  constructor(target: SessionTarget) {
    this.link = liveSessions(process.env).link({ ...target, unattended: true }, (event) => {
      this.view = reduceView(this.view, event);
      if (event.type === 'closed')
        this.#failure = new (event.isUsage ? UsageError : UserError)(
          event.error ?? 'The session was stopped.',
        );
      this.#onEvent?.(event);
    });
  }

  /** Resolves once the message is on disk. */
  async send(message: Attached, when: Message['when']): Promise<void> {
    const id = randomUUID();
    this.link.send({ type: 'send', message: { id, ...message, when } });
    const answer = await this.#next(
      (event) => (event.type === 'accepted' || event.type === 'rejected') && event.id === id,
    );
    // If the link is giving up, its own word comes in the same turn, and says more.
    if (answer.type === 'rejected') throw this.#failure ?? new UserError(answer.reason);
  }

  async opened(): Promise<void> {
    if (!this.view.info) await this.#next(() => this.view.info !== undefined);
  }

  /** Resolves when the session is idle or needs the user. */
  async atRest(print?: EventSink): Promise<void> {
    const isAtRest = (): boolean => ['idle', 'needs-you'].includes(summarize(this.view).state);
    if (isAtRest()) return;
    await this.#next((event) => {
      print?.(event);
      // Work ends a moment before its notice starts the next step.
      return (
        (event.type === 'status' || event.type === 'question' || event.type === 'snapshot') && isAtRest()
      );
    });
  }

  #next(isAwaited: (event: AgentEvent) => boolean): Promise<AgentEvent> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#onEvent = (event) => {
        if (this.#failure) reject(this.#failure);
        else if (isAwaited(event)) resolve(event);
      };
    });
  }
}

async function withClient(
  target: SessionTarget,
  act: (client: ScriptClient) => Promise<number>,
): Promise<number> {
  const client = new ScriptClient(target);
  try {
    return await act(client);
  } finally {
    await client.link.leave('detach');
  }
}

export function runDetached(
  message: Attached,
  { json, ...flags }: SessionFlags & { json?: boolean },
): Promise<number> {
  return withClient({ flags }, async (client) => {
    await client.send(message, 'next-step');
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
    await client.send({ text }, flags.afterRun ? 'after-run' : 'next-step');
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
      return reportEnded(String(target.flags.resume));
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
    await storedEnd(String(target.flags.resume));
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

/** A host ends with its work, so a script often comes too late to find one. */
async function reportEnded(given: string): Promise<number> {
  const { id, items } = await storedEnd(given);
  const last = items.findLast((item) => item.type !== 'info' || item.level === 'error');
  const isCutOff = new Registry(locatePaths(process.env)).cutOff().some((each) => each.id === id);
  if (last?.type === 'info') throw new UserError(last.text);
  if (isCutOff || last?.type !== 'assistant' || last.calls.length > 0) {
    throw new UserError(
      `That session ended before its work was done. To go on, run: baton --resume ${id.slice(0, 8)}`,
    );
  }
  printAnswer(items);
  return EXIT.done;
}

async function storedEnd(given: string): Promise<{ id: string; items: Item[] }> {
  const store = new (await import('../../store/store.ts')).Store(locatePaths(process.env).sessionsDb);
  try {
    const { id } = store.header(given);
    return { id, items: store.peek(id).items.last(LAST_ITEMS) };
  } finally {
    store.close();
  }
}

function printAnswer(items: Item[]): void {
  const answer = items.findLast(
    (item) => item.type === 'user' || (item.type === 'assistant' && item.text.trim()),
  );
  if (answer?.type === 'assistant') process.stdout.write(`${inert(answer.text).trim()}\n`);
}
