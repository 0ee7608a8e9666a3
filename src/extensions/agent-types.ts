import { z } from 'zod';
import type { Role } from '../protocol/child.ts';
import { oneLine } from '../system/text.ts';
import {
  type DefinitionKind,
  type Definitions,
  type DefinitionSources,
  loadDefinitions,
} from './definitions.ts';

/** A kind of sub-agent that the model can ask for by name. */
export interface AgentType {
  name: string;
  description: string;
  role: Role;
  /** Another vendor's agent. Absent if it is a baton. */
  agent?: string;
  model?: string;
  /** The command that runs another command on the machine where the agent is to work. */
  launcher?: string[];
  workspace?: string;
}

const BUILT_IN: AgentType[] = [
  { name: 'general', description: 'any task, with all tools', role: { readOnly: false } },
  {
    name: 'explore',
    description: 'finds and explains code; read-only',
    role: {
      readOnly: true,
      prompt: 'Search widely, then read what matters. Answer with the facts, each with its path and line.',
    },
  },
  {
    name: 'plan',
    description: 'designs a change; read-only',
    role: {
      readOnly: true,
      prompt:
        'Study the code, then answer with a plan: the steps in order, the files that each touches, ' +
        'the risks, and how to check the result.',
    },
  },
];

/** Claude Code's tool names, where lower case alone does not make them baton's. */
const TOOL_NAMES = new Map([
  ['multiedit', 'edit'],
  ['ls', 'glob'],
  ['webfetch', 'web_fetch'],
  ['todowrite', 'todo_write'],
  ['askuserquestion', 'ask_user'],
  ['skill', 'load_skill'],
  ['task', 'agent_spawn'],
  ['agent', 'agent_spawn'],
]);

/** Claude Code's aliases, which no server knows as a model. */
const INHERITED_MODELS = new Set(['inherit', 'sonnet', 'opus', 'haiku']);

const text = z.string('must be text').trim();
const toolList = z
  .union([z.array(text), text.transform((list) => list.match(/[^\s,(]+(\([^)]*\))?/g) ?? [])], {
    error: 'must be a list of tool names',
  })
  .optional();

const fieldsSchema = z
  .object({
    name: text.toLowerCase().regex(/^[a-z\d][\w.-]{0,63}$/, 'must be up to 64 letters, digits and hyphens'),
    description: z.string('must say when to use this agent'),
    tools: toolList,
    disallowedTools: toolList,
    permissionMode: text.optional(),
    agent: text.toLowerCase().optional(),
    model: text.optional(),
    launcher: z
      .array(text, 'must be a list, such as [ssh, buildbox]')
      .min(1, 'must name a command')
      .optional(),
    workspace: text.optional(),
  })
  .refine(
    ({ agent = 'baton', tools, disallowedTools, launcher }) =>
      agent === 'baton' || !(tools ?? disallowedTools ?? launcher),
    { path: ['agent'], error: 'cannot go with tools, disallowedTools or launcher, which only a baton obeys' },
  );

const AGENT_TYPES: DefinitionKind<AgentType> = {
  folder: 'agents',
  parse(file) {
    const fields = fieldsSchema.parse({ name: file.name, ...file.fields });
    const { name, model, launcher, workspace } = fields;
    const agent = fields.agent === 'baton' ? undefined : fields.agent;
    return {
      name,
      agent,
      description: oneLine(fields.description, 200),
      model: model && (agent ? model !== 'inherit' : !INHERITED_MODELS.has(model)) ? model : undefined,
      launcher,
      workspace,
      role: {
        prompt: file.body || undefined,
        readOnly: fields.permissionMode === 'plan',
        // A rule for part of a tool, as in `Bash(git:*)`, grants none of it and denies all of it.
        tools: fields.tools?.map(toolName),
        deniedTools: fields.disallowedTools?.map((rule) => toolName(rule.replace(/\(.*/, ''))),
      },
    };
  },
};

function toolName(name: string): string {
  return TOOL_NAMES.get(name.toLowerCase()) ?? name.toLowerCase();
}

/** The built-in types and the user's. One that replaces a read-only type is read-only too. */
export async function loadAgentTypes(sources: DefinitionSources): Promise<Definitions<AgentType>> {
  const { found, warnings } = await loadDefinitions(AGENT_TYPES, sources);
  const types = new Map(BUILT_IN.map((type) => [type.name, type]));
  for (const type of found) {
    const readOnly = type.role.readOnly || types.get(type.name)?.role.readOnly === true;
    types.set(type.name, { ...type, role: { ...type.role, readOnly } });
  }
  return { found: [...types.values()], warnings };
}
