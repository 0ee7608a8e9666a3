// Every layer reads this list, so it holds only data. Readers, drivers and holders are loaded when they are used.
import { aider } from './agents/aider.ts';
import { baton } from './agents/baton.ts';
import { claude } from './agents/claude.ts';
import { cline } from './agents/cline.ts';
import { codex } from './agents/codex.ts';
import { copilot } from './agents/copilot.ts';
import { crush } from './agents/crush.ts';
import { cursor } from './agents/cursor.ts';
import { gemini } from './agents/gemini.ts';
import { goose } from './agents/goose.ts';
import { hermes } from './agents/hermes.ts';
import { kilo } from './agents/kilo.ts';
import { opencode } from './agents/opencode.ts';
import { pi } from './agents/pi.ts';
import { qwen } from './agents/qwen.ts';
import { vibe } from './agents/vibe.ts';
import type { AgentDescriptor } from './descriptor.ts';

/** `acp_agents` may not use these names. Never add one: a user may have given it to an agent already. */
export const RESERVED_AGENTS = [baton, claude, codex, opencode, hermes, gemini, pi];

/** Every built-in agent, in the order in which they are listed to the user. */
export const AGENTS: readonly AgentDescriptor[] = [
  ...RESERVED_AGENTS,
  copilot,
  qwen,
  kilo,
  cline,
  crush,
  vibe,
  aider,
  cursor,
  goose,
];

/** The names of the agents whose past sessions baton can read. */
export const HISTORY_AGENTS = AGENTS.filter(({ reader }) => reader).map(({ name }) => name);

/** The agents that baton can drive. Those whose approval requests reach baton come first. */
export const DRIVABLE_AGENTS = AGENTS.flatMap(({ name, label, command, install, driver }) =>
  driver ? [{ name, label, command, install, ...driver }] : [],
).toSorted((a, b) => Number(b.asks) - Number(a.asks));

/** Forgives case and stray spaces. */
export function agentNamed(text: string): AgentDescriptor | undefined {
  return AGENTS.find(({ name }) => name === text.trim().toLowerCase());
}

/** The window to assume for an agent that has not yet said its own. Nothing if it could be any size. */
export function windowOf(agent: string): number | undefined {
  return agentNamed(agent)?.window;
}

/** The name of the agent that `text` means, if baton can read that agent's history. */
export function parseAgentName(text: string): string | undefined {
  const agent = agentNamed(text);
  return agent?.reader && agent.name;
}

export function unknownAgentMessage(text: string): string {
  return `baton knows no sessions of an agent called ${JSON.stringify(text)}. Choose from ${HISTORY_AGENTS.join(', ')}.`;
}
