import { messageOf } from '../../system/errors.ts';
import type { Advice, ApprovedCall, Feature } from '../../protocol/feature.ts';
import type { PreparedCall, CallConstraints, ToolResult } from '../../protocol/tool.ts';
import type { ItemOf } from '../../protocol/transcript.ts';
import type { Gate } from '../../permissions/gate.ts';
import type { SessionParts } from '../../session/engine.ts';
import { inBatches, type PlannedCall } from './planned-call.ts';

type CallOutcome = Omit<ToolResult, 'status' | 'title'> & {
  status: ItemOf<'tool'>['status'];
  title?: string;
};

/** A call's place in its batch. Reviews end in any order, but calls start in the order in which they were made. */
interface CallPosition {
  /** Resolves when every earlier call has started, or ended without starting. */
  reached: Promise<unknown>;
  leave(): void;
}

const NOT_RUN: CallOutcome = { status: 'interrupted', output: 'The user interrupted before this call ran.' };

/** Takes a step's calls through approval and runs them. Every call gets exactly one result. */
export class CallRunner {
  readonly #parts: SessionParts;
  readonly #gate: Gate;
  readonly #features: readonly Feature[];
  /** For each running call, what sends it to the background. */
  readonly #running = new Set<() => void>();

  constructor(parts: SessionParts, gate: Gate, features: readonly Feature[]) {
    this.#parts = parts;
    this.#gate = gate;
    this.#features = features;
  }

  /** Returns the outputs, in the order of the calls. */
  async runAll(calls: readonly PlannedCall[], signal: AbortSignal): Promise<string[]> {
    const outputs: string[] = [];
    for (const batch of inBatches(calls)) {
      if (signal.aborted) break;
      // Settled, so that a result that cannot be stored does not leave its neighbours running unseen.
      const endings = await Promise.allSettled(this.#startInOrder(batch, signal));
      for (const ending of endings) {
        if (ending.status === 'rejected') throw ending.reason;
        outputs.push(ending.value);
      }
    }
    if (outputs.length < calls.length) this.#parts.transcript.closeOpenCalls(NOT_RUN.output);
    signal.throwIfAborted();
    return outputs;
  }

  /** Runs a call that belongs to no step. Storing its outcome is left to the caller. */
  runAlone(planned: PlannedCall, signal: AbortSignal): Promise<CallOutcome> {
    return this.#outcomeOf(planned, { reached: Promise.resolve(), leave() {} }, signal);
  }

  background(): void {
    for (const sendToBackground of this.#running) sendToBackground();
  }

  #startInOrder(batch: readonly PlannedCall[], signal: AbortSignal): Promise<string>[] {
    const earlier: Promise<void>[] = [];
    return batch.map((planned) => {
      const reached = Promise.all(earlier);
      const { promise: left, resolve: leave } = Promise.withResolvers<void>();
      earlier.push(left);
      return this.#runAndRecord(planned, { reached, leave }, signal).finally(leave);
    });
  }

  async #runAndRecord(planned: PlannedCall, position: CallPosition, signal: AbortSignal): Promise<string> {
    const { call } = planned;
    const { consumes = [], ...outcome } = await this.#outcomeOf(planned, position, signal);
    this.#parts.inbox.consume(consumes, {
      type: 'tool',
      callId: call.id,
      name: call.name,
      title: call.title,
      ...outcome,
    });
    return outcome.output;
  }

  async #outcomeOf(planned: PlannedCall, position: CallPosition, signal: AbortSignal): Promise<CallOutcome> {
    this.#parts.host.emit({ type: 'tool-start', call: planned.call });
    const outcome = await this.#run(planned, position, signal).catch((error: unknown): CallOutcome => ({
      status: 'error',
      output: messageOf(error),
    }));
    return signal.aborted && outcome.status !== 'ok' ? { ...outcome, status: 'interrupted' } : outcome;
  }

  async #run(planned: PlannedCall, position: CallPosition, signal: AbortSignal): Promise<CallOutcome> {
    if ('problem' in planned) return { status: 'error', output: planned.problem };
    const advised = await advise(planned, this.#features, this.#parts.host.info.workspace, signal);
    if (signal.aborted) return NOT_RUN;
    if (advised.advice?.decision === 'deny') return { status: 'denied', output: advised.advice.reason };
    const verdict = await this.#gate.review(advised, signal);
    if (signal.aborted) return NOT_RUN;
    if (!verdict.allowed) return { status: 'denied', output: verdict.reason };

    const { prepared, constraints, onlyReads, args = advised.call.args } = verdict;
    const notes = [advised.advice?.note, verdict.note].filter(Boolean);
    const call = { ...advised.call, args, access: prepared.access, onlyReads };
    for (const feature of this.#features) {
      const objection = await feature.beforeCall?.(call, signal);
      if (signal.aborted) return NOT_RUN;
      if (objection) return { status: 'denied', output: objection.refusal };
    }
    await position.reached;
    if (signal.aborted) return NOT_RUN;
    const running = this.#execute(call.id, prepared, constraints, signal);
    position.leave();
    const result = await running;
    return this.#annotate(call, { ...result, output: [...notes, result.output].join('\n') }, signal);
  }

  async #annotate(call: ApprovedCall, result: ToolResult, signal: AbortSignal): Promise<ToolResult> {
    let { output } = result;
    for (const feature of this.#features) {
      // The call has had its effect, so a feature's failure must not replace its result.
      const added = await feature
        .afterCall?.(call, result, signal)
        .catch((error: unknown) => ({ note: messageOf(error) }));
      if (added) output += `\n\n${added.note}`;
    }
    return { ...result, output };
  }

  async #execute(
    callId: string,
    prepared: PreparedCall,
    constraints: CallConstraints,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const { host } = this.#parts;
    const { promise: backgrounded, resolve: sendToBackground } = Promise.withResolvers<void>();
    this.#running.add(sendToBackground);
    try {
      return await prepared.run({
        ...constraints,
        callId,
        workspace: host.info.workspace,
        signal,
        backgrounded,
        progress: (tail) => host.emit({ type: 'tool-progress', callId, tail }),
      });
    } finally {
      this.#running.delete(sendToBackground);
    }
  }
}

type ReadyCall = Exclude<PlannedCall, { problem: string }>;

/** The call with the advice of the first feature that gives any. Throws if its new arguments are invalid. */
async function advise(
  planned: ReadyCall,
  features: readonly Feature[],
  workspace: string,
  signal: AbortSignal,
): Promise<ReadyCall & { advice?: Advice }> {
  const { call, tool } = planned;
  for (const feature of features) {
    const advice = await feature.beforeApproval?.({ ...call, access: planned.prepared.access }, signal);
    if (!advice) continue;
    const { args, decision } = advice;
    if (args === undefined || decision === 'deny') return { ...planned, advice };
    const prepared = tool.prepare(args, workspace);
    return { tool, prepared, advice, call: { ...call, args, title: prepared.title } };
  }
  return planned;
}
