import { limitsTools } from '../../agents/role.ts';
import type { Answerer } from '../../engine/agent-switch.ts';
import type { Role } from '../../protocol/child.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';

interface AnswererSources {
  installed: { name: string; label: string }[];
  /** baton's own model in this session. */
  endpoint: Endpoint | undefined;
  profiles: Map<string, Endpoint>;
  /** Present in a sub-agent. */
  role?: Role;
  /** The deny rule, such as `Agent(codex)`, that keeps work from being delegated to it. */
  ruleAgainst(names: string[]): Promise<string | undefined>;
}

/** A name as the user wrote it. Capitals matter only where they tell two profiles apart. */
export function answererNamed(answerers: Answerer[], given: string): Answerer | undefined {
  return (
    answerers.find(({ name }) => name === given) ??
    answerers.find(({ name }) => name.toLowerCase() === given.toLowerCase())
  );
}

/** All who could answer in a session. An agent's name wins over a profile's. */
export async function listAnswerers(sources: AnswererSources): Promise<Answerer[]> {
  const { installed, endpoint, profiles, role, ruleAgainst } = sources;
  const agents: Answerer[] = endpoint ? [{ name: 'baton', label: 'baton', agent: 'baton' }] : [];
  // Failing over must not give a sub-agent what its parent could not have started it with.
  for (const { name, label } of limitsTools(role) ? [] : installed)
    if (!role || !(await ruleAgainst([name]))) agents.push({ name, label, agent: name });
  const named = [...profiles.keys()].filter((name) => !agents.some((agent) => agent.name === name));
  return [...agents, ...named.map((name) => ({ name, label: name, agent: 'baton', profile: name }))];
}
