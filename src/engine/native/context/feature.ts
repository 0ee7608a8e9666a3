import { messageOf, UserError } from '../../../system/errors.ts';
import type { Feature, SessionHost } from '../../../protocol/feature.ts';
import { COMPACTING, type ContextKeeper, type Occasion } from './context-keeper.ts';
import { usageReport } from './usage-report.ts';

/** A focus is repeated in every summarising request, so it must leave a small window room. */
const MAX_FOCUS = 2000;

/** The context's part outside a step: `/compact`, `/usage`, and compacting while the run is parked. */
export function contextFeature(host: SessionHost, keeper: ContextKeeper): Feature {
  let closed = false;

  function betweenSteps(task: (occasion: Occasion) => Promise<void>): Promise<void> {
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
    return betweenSteps(async (occasion) => {
      if (await keeper.compactNow(focus || undefined, occasion)) return;
      host.tell('There is nothing new to compact.', { passing: true });
    });
  }

  async function showUsage(): Promise<void> {
    host.tell(usageReport(await keeper.outgoing(), await keeper.window(), keeper.meter), { passing: true });
  }

  /** Uses the wait, so that the answer to the news does not have to. */
  async function compactIfDue(): Promise<void> {
    if (await keeper.dueSplit(await keeper.outgoing())) await betweenSteps((each) => keeper.makeRoom(each));
  }

  return {
    commands: () => [
      {
        name: 'compact',
        summary: 'Summarise the conversation to make room',
        argument: '[focus]',
        run: compact,
      },
      { name: 'usage', summary: 'Show what fills the context, and the tokens used', run: showUsage },
    ],
    open: () => keeper.meter.announce(),
    observe(event) {
      if (event.type !== 'status' || event.status.state !== 'parked') return;
      compactIfDue().catch((error: unknown) => closed || host.tell(messageOf(error), { level: 'warning' }));
    },
    async close() {
      closed = true;
    },
  };
}
