import type { CommandOf } from '../../protocol/command.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import type { Tool } from '../../protocol/tool.ts';
import { memberTools, shutdownAnswerTools, type TeamAccess } from './member-tools.ts';
import { readTool } from './read-tool.ts';
import { Relay } from './relay.ts';

export interface Membership {
  tools(): Tool[];
  bridgedTools(): Tool[];
  respond(response: CommandOf<'team-response'>): void;
}

const elsewhere: TeamAccess = () => {
  throw new Error("A member's team calls run in the lead's process.");
};

/** What a member's own session has of its team: it reads its own mail, and relays all other calls to the lead. */
export function membership(host: SessionHost, deliverable: () => Message[]): Membership {
  const relay = new Relay(host.emit);
  const relayed = [...memberTools(elsewhere), ...shutdownAnswerTools(elsewhere)].map((tool) =>
    relay.carry(tool),
  );
  const tools = [...relayed, readTool(deliverable)];
  return { tools: () => tools, bridgedTools: () => tools, respond: (response) => relay.settle(response) };
}
