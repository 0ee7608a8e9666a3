import { z } from 'zod';
import { unlessAborted } from '../system/abort.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { Feature, SessionHost, TurnContext } from '../protocol/feature.ts';
import type { History, SessionRef } from '../protocol/history.ts';
import { formatSessionRef } from './session-ref.ts';
import { clip, plural } from '../system/text.ts';
import { asBackground, describeHit, recall } from './recall.ts';
import { historyTools } from './tools.ts';

const AUTOMATIC_HITS = 3;
const MAX_QUERY = 500;
/** A first index takes far longer than this. It goes on in the background, and later turns gain by it. */
const REFRESH_WAIT_MS = 1500;

export interface HistoryFeatureOptions {
  history(): Promise<History>;
  autoRecall(): boolean;
}

/** Gives the model every agent's past sessions: when it asks and, if the user has chosen so, with each turn. */
export function historyFeature(host: SessionHost, { history, autoRecall }: HistoryFeatureOptions): Feature {
  const current = { agent: 'baton', id: host.info.id };
  /** Another vendor's agent keeps the conversation in its own history. */
  const listedAs = (): SessionRef =>
    host.info.vendorSession ? { agent: host.info.agent, id: host.info.vendorSession } : current;
  const tools = historyTools({
    history,
    get current() {
      return listedAs();
    },
  });
  const recalled = host.slot('recalled-sessions', z.array(z.string()));
  let refreshed: Promise<unknown> | undefined;

  async function recallFor(prompt: string, signal: AbortSignal): Promise<TurnContext | undefined> {
    const index = await history();
    // A fault in the index shows when it is searched.
    await (refreshed ??= unlessAborted(AbortSignal.timeout(REFRESH_WAIT_MS), index.refresh()).catch(
      () => {},
    ));
    const text = clip(prompt, MAX_QUERY);
    const found = await recall(index, {
      text,
      limit: AUTOMATIC_HITS,
      here: host.info.workspace,
      current: listedAs(),
    });
    const known = recalled.get() ?? [];
    const hits = found.filter((hit) => !known.includes(formatSessionRef(hit)));
    if (hits.length === 0 || signal.aborted) return undefined;
    recalled.set([...known, ...hits.map(formatSessionRef)]);
    return {
      title: `Recalled ${plural(hits.length, 'past session')}`,
      text: asBackground(hits.map(describeHit).join('\n\n')),
    };
  }

  return {
    tools: () => tools,
    bridgedTools: () => tools,
    async beforeTurn(prompt, signal) {
      if (!autoRecall()) return undefined;
      return unlessAborted(signal, recallFor(prompt, signal)).catch((error: unknown) => {
        throw new UserError(`Past sessions could not be recalled: ${messageOf(error)}`);
      });
    },
  };
}
