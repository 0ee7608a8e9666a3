import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { clip, oneLine } from '../../system/text.ts';
import type { Tool, ToolContext } from '../../protocol/tool.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { titled } from '../../tools/title.ts';
import { toolName } from './names.ts';
import { outcomeOf } from './result.ts';
import { tidySchema } from './schema.ts';

const MAX_DESCRIPTION = 2048;
const MAX_LINKS = 5;

const listedSchema = z.object({
  name: z.string().min(1),
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
});
type Listed = z.infer<typeof listedSchema>;

/** The error of a server that needs the user to visit a page first. */
const linksErrorSchema = z.object({
  cause: z.object({ code: z.literal(-32042), data: z.object({ elicitations: z.array(z.unknown()) }) }),
});

type CallRemoteTool = (tool: string, args: object, context: ToolContext) => Promise<CallToolResult>;

/** Sorted, so that the request's prefix stays the same whatever order the server lists them in. */
export function remoteTools(server: string, listed: unknown[], call: CallRemoteTool): Tool[] {
  const valid = listed.flatMap((each) => listedSchema.safeParse(each).data ?? []);
  return [...new Map(valid.map((each) => [each.name, each])).values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((each) => remoteTool(server, each, call));
}

function remoteTool(server: string, listed: Listed, call: CallRemoteTool): Tool {
  const label = listed.title?.trim() || listed.name.replace(/[_-]+/g, ' ').trim() || server;
  return defineTool({
    name: toolName(server, listed.name),
    description: clip(listed.description || label, MAX_DESCRIPTION),
    // The server checks the arguments against its own schema.
    schema: z.looseObject({}),
    inputSchema: tidySchema(listed.inputSchema),
    keepsNulls: true,
    // Its hint that a tool only reads is only its own word.
    effect: 'execute',
    access: (args) => ({ detail: describeAll(args) }),
    run: (args, context) => call(listed.name, args, context).then(outcomeOf, linksRequired),
    title: (args, result) => titled(subjectOf(args) || label, result?.summary),
  });
}

/** The links go in the metadata, since they are for the user and not the model. */
function linksRequired(error: unknown): Awaited<ReturnType<typeof outcomeOf>> {
  const { data } = linksErrorSchema.safeParse(error);
  if (!data) throw error;
  return {
    status: 'error',
    output: 'The server needs the user to visit a web page first.',
    metadata: { links: data.cause.data.elicitations.slice(0, MAX_LINKS) },
    summary: 'needs a visit to a page',
  };
}

/** The first few arguments that read as words. */
function subjectOf(args: Record<string, unknown>): string {
  const words = Object.entries(args).flatMap(([name, value]) => {
    if (typeof value === 'number') return `${name} ${value}`;
    return (typeof value === 'string' && !/^\s*[[{]/.test(value) && oneLine(value, 50)) || [];
  });
  return words.slice(0, 3).join(', ');
}

/** Whoever approves a call must see what the title leaves out. */
function describeAll(args: Record<string, unknown>): string {
  return Object.entries(args)
    .map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return `${name}: ${text}`;
    })
    .join('\n');
}
