import { messageOf } from '../../protocol/errors.ts';
import type { ToolResult } from '../../protocol/tool.ts';
import type { ItemOf } from '../../protocol/transcript.ts';
import type { Gate } from '../approvals/gate.ts';
import type { SessionParts } from '../engine.ts';
import { inBatches, type PlannedCall } from './planned-call.ts';

type Outcome = Omit<ToolResult, 'status' | 'title'> & { status: ItemOf<'tool'>['status']; title?: string };

/** Takes a step's calls through approval and runs them. Every call gets exactly one result. */
export class CallRunner {
  readonly #parts: SessionParts;
  readonly #gate: Gate;
  /** For each running call, what sends it to the background. */
  readonly #running = new Set<() => void>();

  constructor(parts: SessionParts, gate: Gate) {
    this.#parts = parts;
    this.#gate = gate;
  }

  /** Returns the outputs, in the order of the calls. */
  async runAll(calls: readonly PlannedCall[], signal: AbortSignal): Promise<string[]> {
    const outputs: string[] = [];
    for (const batch of inBatches(calls)) {
      if (signal.aborted) break;
      // Settled, so that a result that cannot be stored does not leave its neighbours running unseen.
      const endings = await Promise.allSettled(batch.map((planned) => this.#runAndRecord(planned, signal)));
      for (const ending of endings) {
        if (ending.status === 'rejected') throw ending.reason;
        outputs.push(ending.value);
      }
    }
    this.#parts.transcript.closeOpenCalls('The user interrupted before this call ran.');
    signal.throwIfAborted();
    return outputs;
  }

  background(): void {
    for (const sendToBackground of this.#running) sendToBackground();
  }

  async #runAndRecord(planned: PlannedCall, signal: AbortSignal): Promise<string> {
    const { call } = planned;
    this.#parts.host.emit({ type: 'tool-start', call });
    const { consumes = [], ...outcome } = await this.#run(planned, signal).catch(
      (error: unknown): Outcome => ({ status: 'error', output: messageOf(error) }),
    );
    if (signal.aborted && outcome.status !== 'ok') outcome.status = 'interrupted';
    this.#parts.inbox.consume(consumes, {
      type: 'tool',
      callId: call.id,
      name: call.name,
      title: call.title,
      ...outcome,
    });
    return outcome.output;
  }

  async #run(planned: PlannedCall, signal: AbortSignal): Promise<Outcome> {
    if ('problem' in planned) return { status: 'error', output: planned.problem };
    const { host } = this.#parts;
    const verdict = await this.#gate.review(planned, signal);
    if (signal.aborted)
      return { status: 'interrupted', output: 'The user interrupted before this call ran.' };
    if (!verdict.allowed) return { status: 'denied', output: verdict.reason };

    let sendToBackground!: () => void;
    const backgrounded = new Promise<void>((resolve) => (sendToBackground = resolve));
    this.#running.add(sendToBackground);
    try {
      return await planned.prepared.run({
        callId: planned.call.id,
        workspace: host.info.workspace,
        signal,
        backgrounded,
        progress: (tail) => host.emit({ type: 'tool-progress', callId: planned.call.id, tail }),
      });
    } finally {
      this.#running.delete(sendToBackground);
    }
  }
}
