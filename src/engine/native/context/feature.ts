import { messageOf, UserError } from '../../../system/errors.ts';
import type { Feature, SessionHost } from '../../../protocol/feature.ts';
import { COMPACTING, type ContextKeeper, type CompactionCaller } from './context-keeper.ts';
import { COMPACT_AT, estimateRequestTokens, tokensOf } from '../../../model/tokens.ts';

/** A focus is repeated in every summarising request, so it must leave a small window room. */
const MAX_FOCUS = 2000;

/** The context's part outside a step: `/compact`, and compacting while the run is parked. */
export function contextFeature(host: SessionHost, keeper: ContextKeeper): Feature {
  let closed = false;

  function betweenSteps(task: (caller: CompactionCaller) => Promise<void>): Promise<void> {
    return host.exclusively(COMPACTING, async (signal, explain) => {
      try {
        await task({ signal, explain });
      } catch (error) {
        if (!signal.aborted) throw error;
        host.tell('Compaction was stopped. The conversation is unchanged.', { passing: true });
      }
    });
  }

  function compact(focus: string): Promise<void> {
    if (focus.length > MAX_FOCUS) {
      throw new UserError(
        `The focus is over ${MAX_FOCUS} characters. Say in a sentence or two what to keep.`,
      );
    }
    return betweenSteps(async (caller) => {
      if (await keeper.compactNow(focus || undefined, caller)) return;
      host.tell('There is nothing new to compact.', { passing: true });
    });
  }

  /** Compacts while the run is parked, so that the next step need not wait for it. */
  async function compactIfDue(): Promise<void> {
    if (await keeper.dueSplit(await keeper.nextRequest()))
      await betweenSteps((each) => keeper.makeRoom(each));
  }

  return {
    commands: () => [
      {
        name: 'compact',
        summary: 'Summarise the conversation to make room',
        argument: '[focus]',
        run: compact,
      },
    ],
    observe(event) {
      if (event.type !== 'status' || event.status.state !== 'parked') return;
      compactIfDue().catch((error: unknown) => closed || host.tell(messageOf(error), { level: 'warning' }));
    },
    async close() {
      closed = true;
    },
  };
}

const figure = (tokens: number): string => Math.round(tokens).toLocaleString('en');

/** What fills the window now, for `/usage`. */
export async function contextReport(keeper: ContextKeeper): Promise<string> {
  const [request, window, { meter }] = [await keeper.nextRequest(), await keeper.window(), keeper];
  const { density } = meter;
  const size = meter.sizeOf(request);
  const results = tokensOf(request.items.filter(({ type }) => type === 'tool'));
  const parts = {
    'system prompt': estimateRequestTokens({ ...request, tools: [], items: [] }),
    tools: estimateRequestTokens({ ...request, system: '', items: [] }),
    messages: tokensOf(request.items) - results,
    'tool output': results,
  };
  const row = (label: string, tokens: number): string =>
    `  ${label.padEnd(14)}${figure(tokens).padStart(11)}`;
  return [
    `Context: about ${figure(size)} of ${figure(window)} tokens (${Math.ceil((100 * size) / window)}%), compacts at ${COMPACT_AT * 100}%`,
    ...Object.entries(parts).map(([label, tokens]) => row(label, tokens * density)),
  ].join('\n');
}
