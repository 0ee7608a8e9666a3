import type { Approval, DriverListener, DriverTerms } from '../../protocol/driver.ts';
import type { ToolCall } from '../../protocol/transcript.ts';
import { countsOf, type Diff } from '../../workspace/diff.ts';
import { titled } from '../../tools/title.ts';
import type { AgentProcess } from './agent-process.ts';
import { accessOf, callOf, previewDiff, type ToolUse } from './tool-use.ts';

interface RunningCall {
  call: ToolCall;
  diff?: Diff;
  denied?: boolean;
}

const READ_ONLY: Approval = { allowed: false, reason: 'You are read-only: do not change or run anything.' };
const AT_REST: Approval = { allowed: false, reason: 'The turn is over.' };

/** The calls of an agent that asks before each one, from their start to their result. */
export class OpenCalls {
  readonly #open = new Map<string, RunningCall>();
  readonly #agent: AgentProcess;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;

  constructor(agent: AgentProcess, terms: DriverTerms, listener: DriverListener) {
    this.#agent = agent;
    this.#terms = terms;
    this.#listener = listener;
  }

  /** A request for approval can overtake the news of its call, so either may start it. */
  start(use: ToolUse): RunningCall {
    const known = this.#open.get(use.id);
    if (known) return known;
    const open = { call: callOf(use, this.#terms) };
    this.#open.set(use.id, open);
    this.#listener.callStart(open.call, use.parent);
    return open;
  }

  async approve(use: ToolUse, withdrawn?: AbortSignal): Promise<Approval> {
    if (!this.#agent.working) return AT_REST;
    const open = this.start(use);
    const access = accessOf(use, this.#terms);
    if (access.effect === 'internal') return { allowed: true };
    if (this.#terms.readOnly && access.effect !== 'read') {
      open.denied = true;
      return READ_ONLY;
    }
    open.diff = await previewDiff(use, this.#terms);
    // Not `open.call`: one of the user's hooks may have changed the arguments since.
    const request = { call: callOf(use, this.#terms), access, diff: open.diff?.text };
    const approval = this.#agent.working ? await this.#agent.approve(request, withdrawn) : AT_REST;
    open.denied = !approval.allowed && this.#agent.working;
    return approval;
  }

  end(callId: string, output: string, failed: boolean): void {
    const open = this.#open.get(callId);
    if (!open) return;
    this.#open.delete(callId);
    const { call, diff, denied } = open;
    if (failed) {
      const status = denied ? 'denied' : this.#agent.working ? 'error' : 'interrupted';
      return this.#listener.callEnd({ callId, status, output });
    }
    const change = diff && { diff: diff.text, title: titled(call.title, countsOf(diff)) };
    this.#listener.callEnd({ callId, status: 'ok', output, ...change });
  }
}
