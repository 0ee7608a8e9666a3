import type { ChildSpec, Role } from '../protocol/child.ts';
import { covers } from '../protocol/rules.ts';
import type { Tool } from '../protocol/tool.ts';

const SUB_AGENT =
  'You are a sub-agent: another agent wrote your task, and sees only your final answer. ' +
  'Make that answer complete in itself, with what you found, changed and could not do.';
const READ_ONLY = 'You cannot change files. bash runs only commands that read, such as ls, grep and git log.';

/** Whether an agent in this role has the tool at all. No approval mode overrides it. */
export function permits(role: Role | undefined, { name, effect }: Pick<Tool, 'name' | 'effect'>): boolean {
  // Only a member is given team tools, and it cannot report without them.
  if (!role || name.startsWith('team_')) return true;
  // The gate holds a read-only agent's shell to commands that only read.
  if (role.readOnly && effect !== 'read' && effect !== 'internal' && name !== 'bash') return false;
  // The tools that manage work come with the tool that starts it.
  const names = [name.toLowerCase(), name.replace(/^job_.*/, 'bash').replace(/^agent_.*/, 'agent_spawn')];
  const listedIn = (list: string[]): boolean =>
    names.some((each) => list.some((listed) => covers(listed, each)));
  return !listedIn(role.deniedTools ?? []) && (!role.tools || listedIn(role.tools));
}

/** Whether it may have any tool of the MCP server whose tools' names start with `prefix`. */
export function permitsServer(role: Role | undefined, prefix: string): boolean {
  const listed = role?.tools?.filter((name) => covers(prefix.toLowerCase(), name)) ?? [];
  return [prefix, ...listed].some((name) => permits(role, { name, effect: 'execute' }));
}

/** Whether it lacks some tools by name, which only a baton can be held to. */
export function limitsTools(role: Role | undefined): boolean {
  return role?.tools !== undefined || (role?.deniedTools ?? []).length > 0;
}

/** Delegating never gains a tool. */
export function within(parent: Role | undefined, role: Role): Role {
  if (!parent) return role;
  return {
    prompt: role.prompt,
    readOnly: role.readOnly || parent.readOnly,
    tools:
      role.tools?.filter((name) => parent.tools?.some((each) => covers(each, name)) ?? true) ?? parent.tools,
    deniedTools: [...(parent.deniedTools ?? []), ...(role.deniedTools ?? [])],
  };
}

export function describeRole({ role: { readOnly, prompt }, member }: ChildSpec): string {
  return [member?.briefing ?? SUB_AGENT, readOnly && READ_ONLY, prompt].filter(Boolean).join('\n');
}
