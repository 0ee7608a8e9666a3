import { constants } from 'node:os';
import { openSettings } from '../../config/live-settings.ts';
import { locatePaths, type Paths } from '../../config/paths.ts';
import { askSession } from '../../features/ask/ask.ts';
import { openHistory } from '../../index/history.ts';
import { formatSessionRef, parseSessionRef, resolveSession } from '../../index/session-ref.ts';
import { createModel } from '../../model/model.ts';
import type { History, IndexedSession, PartialRef } from '../../protocol/history.ts';
import { Store } from '../../store/store.ts';
import { UsageError } from '../../system/errors.ts';
import { inert, inertJson, oneLine } from '../../system/text.ts';
import { withPipedInput } from '../headless/prompt.ts';
import { EXIT } from '../options.ts';
import { say } from '../stderr.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** `baton session ask`. The answer goes to stdout, and who gave it to stderr. */
export async function ask(
  name: string,
  words: string,
  { json, ...flags }: { json?: boolean; model?: string; baseUrl?: string },
): Promise<number> {
  const question = await withPipedInput(words, say);
  if (!question) {
    throw new UsageError(
      `There is no question. Give one, as in: baton session ask ${oneLine(name)} "what did we decide?"`,
    );
  }
  const { env } = process;
  const paths = locatePaths(env);
  const { settings } = await openSettings({ flags, env, paths, workspace: process.cwd() });
  const model = settings.endpoint && createModel(settings.endpoint, env);
  const history = openHistory(paths, env);
  try {
    const session = await sessionNamed(parseSessionRef(name), history, paths);
    const stop = new AbortController();
    const { signal } = stop;
    for (const each of SIGNALS) process.once(each, () => stop.abort(128 + constants.signals[each]));
    if (process.stderr.isTTY) say(`asking ${session.agent} "${oneLine(session.title, 50)}"…`);
    const options = { history, env, model, signal, forbids: async () => undefined };
    const answer = await askSession(session, question, options).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (!answer) return Number(signal.reason);
    const { text, by, from, source } = answer;
    const printed = json
      ? inertJson({ session: formatSessionRef(session), answer: text, by, from })
      : inert(text);
    process.stdout.write(`${printed}\n`);
    say(source);
    return EXIT.done;
  } finally {
    await history.close();
  }
}

/** `baton ps` gives baton's id for a session with another agent, which the index knows by that agent's id. */
async function sessionNamed(ref: PartialRef, history: History, paths: Paths): Promise<IndexedSession> {
  try {
    return await resolveSession(history, ref);
  } catch (error) {
    const store = new Store(paths.sessionsDb);
    const driven = (ref.agent ?? 'baton') === 'baton' && store.drivenBy(ref.id);
    store.close();
    if (!driven) throw error;
    return resolveSession(history, driven);
  }
}
