import { z } from 'zod';
import type { Role } from '../protocol/child.ts';
import {
  type DefinitionKind,
  type Definitions,
  type DefinitionSources,
  loadDefinitions,
} from './definitions.ts';
import { nameField, prose, text, toolList, unusedFields, withFolders } from './fields.ts';
import { oneLine } from '../system/text.ts';
import { type Named, namesFor } from './names.ts';

/** A kind of sub-agent that the model can ask for by name. */
export interface AgentType extends Named {
  role: Role;
  /** Another vendor's agent. Absent if it is a baton. */
  agent?: string;
  model?: string;
  /** The command that runs another command on the machine where the agent is to work. */
  launcher?: string[];
  workspace?: string;
  /** What its file asks for and baton does not do. */
  unused?: string[];
}

const BUILT_IN: AgentType[] = [
  {
    name: 'general',
    aliases: ['general-purpose'],
    description: 'any task, with all tools',
    role: { readOnly: false },
  },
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
  ['websearch', 'web_search'],
  ['todowrite', 'todo_write'],
  ['askuserquestion', 'ask_user'],
  ['skill', 'load_skill'],
  ['task', 'agent_spawn'],
  ['agent', 'agent_spawn'],
]);

/** A launcher is a command, which nobody agreed to when installing the plugin. */
const NOT_FOR_PLUGINS = ['launcher', 'workspace'];

const fieldsSchema = z
  .object({
    name: nameField,
    description: prose('must say when to use this agent'),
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

export const AGENT_TYPES: DefinitionKind<AgentType> = {
  folder: 'agents',
  nested: true,
  inPlugins: 'agents',
  parse(file) {
    const { plugin } = file;
    const folders = file.name.split(':');
    const stem = folders.pop();
    // Packs keep their notes beside their agents.
    if (folders.length > 0 && Object.keys(file.fields).length === 0) return undefined;
    const given = Object.entries(file.fields).filter(([key]) => !plugin || !NOT_FOR_PLUGINS.includes(key));
    const fields = fieldsSchema.parse({ name: stem, ...Object.fromEntries(given) });
    const { model, launcher, workspace, tools, permissionMode = 'default' } = fields;
    return {
      ...namesFor(plugin ? [[...folders, fields.name].join(':'), fields.name] : [fields.name], plugin?.name),
      agent: fields.agent === 'baton' ? undefined : fields.agent,
      description: oneLine(fields.description, 1024),
      model: model === 'inherit' ? undefined : model,
      launcher,
      workspace,
      role: {
        prompt: withFolders(file.body, { plugin }) || undefined,
        readOnly: permissionMode === 'plan',
        // A rule for part of a tool, as in `Bash(git:*)`, grants none of it and denies all of it.
        tools: tools?.includes('*') ? undefined : tools?.map((rule) => toolName(rule.replace('(*)', ''))),
        deniedTools: fields.disallowedTools?.map((rule) => toolName(rule.replace(/\(.*/, ''))),
      },
      unused: [
        ...unusedFields(file.fields, Object.keys(fields)),
        ...(['default', 'plan'].includes(permissionMode) ? [] : [`permissionMode: ${permissionMode}`]),
        ...(tools?.some((rule) => /\((?!\*\))/.test(rule)) ? ['a rule for part of a tool in tools'] : []),
      ],
    };
  },
};

function toolName(name: string): string {
  return TOOL_NAMES.get(name.toLowerCase()) ?? name.toLowerCase();
}

/** The built-in types and the user's. One that replaces a read-only type is read-only too. */
export async function loadAgentTypes(sources: DefinitionSources): Promise<Definitions<AgentType>> {
  const { found, ...report } = await loadDefinitions(AGENT_TYPES, sources);
  const types = new Map(BUILT_IN.map((type) => [type.name, type]));
  for (const type of found) {
    const readOnly = type.role.readOnly || types.get(type.name)?.role.readOnly === true;
    types.set(type.name, { ...type, role: { ...type.role, readOnly } });
  }
  return { found: [...types.values()], ...report };
}
