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

const listedSchema = z.object({
  name: z.string().min(1),
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
});
type Listed = z.infer<typeof listedSchema>;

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
    run: async (args, context) => outcomeOf(await call(listed.name, args, context)),
    title: (args, result) => titled(subjectOf(args) || label, result?.summary),
  });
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
