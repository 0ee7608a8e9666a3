import type { DriverTerms } from '../../../protocol/driver.ts';
import type { Fields } from '../../../system/fields.ts';

/** How one agent differs from plain ACP. */
export interface Dialect {
  name: string;
  loginHint: string;
  launch(terms: DriverTerms): AcpLaunch | Promise<AcpLaunch>;
  /** Whether `launch` takes away the tools that write and run, when the terms say so. */
  enforcesReadOnly?: boolean;
  /** The session mode in which it asks. A resumed session may have been left in another. */
  mode?: string;
  /** A prompt sent during a turn joins that turn. */
  steers?: boolean;
  /** It may ask about a call before it has reported the call's input. */
  asksEarly?: boolean;
  /** It asks the client to write what it writes itself, and fills its stderr if refused. */
  echoesEdits?: boolean;
  /** `launch` gives it baton's MCP servers, so the session names none. */
  launchesServers?: boolean;
  /** Matches a piece of its reply that is a notice of its own. A group named `failure` fails the turn. */
  notice?: RegExp;
  /** Matches its refusal to load a session that it never saved. */
  neverSaved?: RegExp;
  /** Finds in a line of its stderr why a model request failed, for an agent that tries again without a word. */
  failedRequest?(line: string, sessionId: string): string | undefined;
  /** The same, for an agent that says so in a notification of its own. */
  retryIn?(message: Fields): string | undefined;
  /** Matches the failure that it gives for a usage limit, if it keeps the provider's words to itself. */
  limitReached?: RegExp;
  /** It ends a failed turn like any other, but with no usage, and at most a reply that matches this. */
  failedReply?: RegExp;
  /** The usage with which it ends a turn includes that of the turns before. */
  sumsUsage?: boolean;
  /** Finds that sum in a `usage_update`, for an agent whose sum includes the turns before a resume. */
  usageIn?(update: Fields): Fields;
  /** It does not always say that a call has succeeded. */
  leavesCallsOpen?: boolean;
  /** What it says about a call in ways of its own. */
  identify?(call: { id: string; firstTitle: string; title: string; note: string }): Identity;
}

export interface AcpLaunch {
  args: string[];
  env?: Record<string, string>;
  /** Called once the process has ended. */
  cleanUp?(): Promise<void>;
}

export interface Identity {
  /** baton's name for the tool if it has one like it, else the agent's own. */
  name?: string;
  args?: Fields;
  /** It changes only the agent's own state. */
  internal?: boolean;
  /** It failed, whatever its status says. */
  failed?: boolean;
}
