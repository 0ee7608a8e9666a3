import type { SessionHost } from '../protocol/feature.ts';
import type { Retry } from '../protocol/model.ts';
import type { Inbox } from './inbox.ts';
import type { Transcript } from './transcript.ts';

/** What produces a session's answers. The session around it owns the inbox, parking and the store. */
export interface Engine {
  /** Delivers the inbox and takes the conversation one step on. Rejects if that fails or is interrupted. */
  step(step: Step): Promise<StepResult>;
  /** Lets the calls that are running go on in the background. */
  background(): void;
  /** Present while it waits for a usage limit to end. It takes no step before that time, and one then. */
  readonly limitedUntil?: number;
}

export interface Step {
  signal: AbortSignal;
  /** The reply at which the run parked, unless the user has spoken since. It is not to be shown twice. */
  parkedReply: string | undefined;
  /** Whether the last step left results or a correction for the model to read. */
  resultsWaiting: boolean;
  /** Says in the status line what is holding the step up. */
  explain(detail: string | undefined, retry?: Retry): void;
}

/** A retry wait, as `explain` puts it. */
export function retryDetail({ attempt, attempts, waitMs, reason }: Retry): string {
  const count = attempts === undefined ? '' : ` ${attempt} of ${attempts - 1}`;
  const seconds = Math.ceil(waitMs / 1000);
  const wait = seconds < 120 ? `${seconds}s` : `${Math.round(seconds / 60)}m`;
  return `${reason} · retry${count} in ${wait}`;
}

export interface StepResult {
  /** The model has yet to read its calls' results, or why its reply was sent back. */
  toolsCalled: boolean;
  /** What the model said, if it ended its turn and had something new to say. */
  answer?: string;
  /** Every message was refused or dropped, so the model was not called. */
  skipped?: boolean;
}

/** The parts of a session that an engine works on. */
export interface SessionParts {
  host: SessionHost;
  inbox: Inbox;
  transcript: Transcript;
}
