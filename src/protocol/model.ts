import type { Allowance } from './allowance.ts';
import type { Tokens } from './spending.ts';
import type { Tool } from './tool.ts';
import type { Item, ItemOf } from './transcript.ts';

export interface Retry {
  attempt: number;
  /** Absent when time sets the bound, as while a server loads its model. */
  attempts?: number;
  waitMs: number;
  reason: string;
}

export interface ModelRequest {
  system: string;
  /** Items that are not meant for the model are left out of the request. */
  items: readonly Item[];
  tools: readonly Pick<Tool, 'name' | 'description' | 'inputSchema'>[];
  signal: AbortSignal;
  /** A reply with no text and no calls is an answer here. Otherwise it is retried, and then an error. */
  mayBeSilent?: boolean;
  onDelta?(channel: 'text' | 'reasoning', text: string): void;
  /** An attempt failed, so its deltas are void. The next starts after `waitMs`. */
  onRetry?(retry: Retry, error: Error): void;
  /** Something to tell the user at once, such as that an image or a tool was left out. */
  onWarning?(text: string): void;
  /** What the response says of the account's limits. */
  onAllowance?(allowance: Allowance | undefined): void;
}

export interface ModelCall {
  /** Unique within the conversation. */
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** Why the arguments could not be read. They are then `{}`, and the call must not run. */
  malformed?: string;
}

export interface ModelReply extends Pick<ItemOf<'assistant'>, 'text' | 'reasoning' | 'replay'> {
  calls: ModelCall[];
  /** The reply stopped at the output limit. */
  truncated: boolean;
  /** Absent when the server reports none. */
  usage?: Tokens;
  /** Who was asked, since the session's model may change during a reply. */
  model?: string;
  /** In US dollars, if the catalogue has a price. */
  listPrice?: number;
  /** Something to tell the user, such as that the server read only part of the request. */
  warning?: string;
}

export interface Model {
  name: string;
  /** How many tokens a request and its reply may take together. */
  contextWindow(): Promise<number>;
  /** One call, retried where that can help. Rejects with a `UserError`, or the signal's reason. */
  generate(request: ModelRequest): Promise<ModelReply>;
}
