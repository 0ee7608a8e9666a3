import type { SessionHost } from '../protocol/feature.ts';
import type { Inbox } from './inbox.ts';
import type { Transcript } from './transcript.ts';

/** What produces a session's answers. The session around it owns the inbox, parking and the store. */
export interface Engine {
  /** Delivers the inbox and takes the conversation one step on. Rejects if that fails or is interrupted. */
  step(step: Step): Promise<StepResult>;
  /** Lets the calls that are running go on in the background. */
  background(): void;
}

export interface Step {
  signal: AbortSignal;
  /** The reply at which the run parked, unless the user has spoken since. It is not to be shown twice. */
  parkedReply: string | undefined;
  /** Says in the status line what is holding the step up. */
  explain(detail: string | undefined): void;
}

export interface StepResult {
  toolsCalled: boolean;
  /** What the model said, if it ended its turn and had something new to say. */
  answer?: string;
}

/** The parts of a session that an engine works on. */
export interface SessionParts {
  host: SessionHost;
  inbox: Inbox;
  transcript: Transcript;
}
