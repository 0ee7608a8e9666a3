import { EventEmitter, once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { type Fields, stringOf } from '../../../system/fields.ts';
import type { Approval, ApprovalRequest, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { countsOf } from '../../../workspace/diff.ts';
import { AcpCall } from './call.ts';
import type { Dialect } from './dialect.ts';

/** How long a question waits for the input of the call that it is about. */
const INPUT_MS = 2000;

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

interface Tracked {
  call: AcpCall;
  /** `asked` is known only from a question, which some agents give an id of its own. */
  stage: 'asked' | 'announced' | 'started' | 'ended';
  /** What was last approved. OpenCode asks twice about a call that leaves the workspace. */
  approved?: string;
  refusal?: string;
}

/** The tool calls of one turn, and the agent's questions about them. */
export class Calls {
  readonly #dialect: Dialect;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #tracked = new Map<string, Tracked>();
  readonly #starts = new EventEmitter();

  constructor(dialect: Dialect, terms: DriverTerms, listener: DriverListener) {
    this.#dialect = dialect;
    this.#terms = terms;
    this.#listener = listener;
  }

  update(update: Fields, interrupted: boolean): void {
    const id = stringOf(update.toolCallId);
    if (!id) return;
    const tracked = this.#track(id);
    if (tracked.stage === 'ended') return;
    if (tracked.stage === 'asked') tracked.stage = 'announced';
    tracked.call.absorb(update);
    // A pending call may have no input yet, and so nothing to be titled by.
    if (update.status !== 'pending') this.#start(tracked);
    const isRunning = update.status !== 'completed' && update.status !== 'failed';
    if (isRunning && tracked.call.output) this.#listener.callProgress?.(id, tracked.call.output);
    if (update.status === 'completed') this.#end(tracked, tracked.call.hasFailed ? 'error' : 'ok');
    if (update.status === 'failed') this.#end(tracked, interrupted ? 'interrupted' : 'error');
  }

  /** Only ever picks "once": a standing permission would let later calls past baton. */
  async answer(
    { toolCall, options }: RequestPermissionRequest,
    approve: (request: ApprovalRequest) => Promise<Approval>,
  ): Promise<RequestPermissionResponse> {
    const tracked = this.#tracked.get(toolCall.toolCallId) ?? this.#subjectOf(toolCall);
    if (this.#dialect.asksEarly && tracked.stage === 'announced') {
      const signal = AbortSignal.timeout(INPUT_MS);
      await once(this.#starts, `start ${tracked.call.id}`, { signal }).catch(() => {});
    }
    tracked.call.absorb(toolCall);
    this.#start(tracked);

    const { request } = tracked.call;
    const subject = JSON.stringify([request.access, request.diff]);
    if (tracked.approved !== subject) {
      const approval = await approve(request);
      tracked.approved = approval.allowed ? subject : undefined;
      tracked.refusal = approval.allowed ? undefined : approval.reason;
    }
    // The agent may never mention it again, and the user must still see what was refused.
    if (tracked.refusal !== undefined && tracked.stage === 'asked') {
      tracked.stage = 'announced';
      this.#start(tracked);
      this.#end(tracked, 'error');
    }
    const option = options.find(({ kind }) => kind === (tracked.approved ? 'allow_once' : 'reject_once'));
    return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;
  }

  /** The turn is over, so no call is running any more. */
  settle(outcome: 'ok' | 'interrupted' = 'interrupted'): void {
    for (const tracked of this.#tracked.values())
      this.#end(tracked, outcome === 'ok' && tracked.refusal !== undefined ? 'error' : outcome);
    this.#tracked.clear();
  }

  /** A question with an id of its own is about the latest call, not yet asked about, that would do the same. */
  #subjectOf(question: RequestPermissionRequest['toolCall']): Tracked {
    const asked = this.#track(question.toolCallId);
    asked.call.absorb(question);
    const running = [...this.#tracked.values()].findLast(
      ({ call, stage, approved, refusal }) =>
        stage === 'started' &&
        (approved ?? refusal) === undefined &&
        isDeepStrictEqual(call.request.access, asked.call.request.access) &&
        call.call.title === asked.call.call.title,
    );
    return running ?? asked;
  }

  #track(id: string): Tracked {
    const tracked = this.#tracked.get(id) ?? {
      call: new AcpCall(id, this.#dialect, this.#terms),
      stage: 'asked',
    };
    this.#tracked.set(id, tracked);
    return tracked;
  }

  #start(tracked: Tracked): void {
    if (tracked.stage !== 'announced') return;
    tracked.stage = 'started';
    this.#listener.callStart(tracked.call.call);
    this.#starts.emit(`start ${tracked.call.id}`);
  }

  #end(tracked: Tracked, outcome: 'ok' | 'error' | 'interrupted'): void {
    const { call, stage, refusal } = tracked;
    tracked.stage = 'ended';
    if (stage !== 'started') return;
    const isDenied = refusal !== undefined && outcome === 'error';
    const { title } = call.call;
    const diff = outcome === 'ok' ? call.diff : undefined;
    this.#listener.callEnd({
      callId: call.id,
      status: isDenied ? 'denied' : outcome,
      title: diff ? `${title} · ${countsOf(diff)}` : title,
      output: isDenied ? refusal : call.output,
      diff: diff?.text,
    });
  }
}
