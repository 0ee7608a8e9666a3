import type { Agent } from '../protocol/agent.ts';
import type { ChildSpec } from '../protocol/child.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { Message } from '../protocol/inbox.ts';
import type { Ending } from './record.ts';

/** Takes charge of a child that keeps its process while idle, and that no notice reports on: a team's member. */
export interface MemberPolicy {
  readonly membership: ChildSpec['member'];
  /** What a new process is sent. The `unconfirmed` messages of the last one have been given up. */
  backlog(unconfirmed: readonly Message[]): Message[];
  observe(event: AgentEvent, agent: Agent): void;
  /** It is about to rest, unless its work is done and this gives it more. Its parent is still parked on it. */
  resting(ending: Ending): void;
}
