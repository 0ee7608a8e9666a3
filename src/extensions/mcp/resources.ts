import { ReadResourceResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { oneLine, plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { titled } from '../../tools/title.ts';
import { listOf } from './listing.ts';
import { toolName } from './names.ts';
import { outcomeOf } from './result.ts';
import type { McpServer } from './server.ts';

const MAX_LISTED = 10_000;
const MAX_SHOWN = 100;

const lineSchema = z
  .object({
    uri: z.string().optional(),
    uriTemplate: z.string().optional(),
    name: z.string().nullish(),
    description: z.string().nullish(),
  })
  .transform(({ uri, uriTemplate, name, description }) =>
    [uri ?? uriTemplate, oneLine(name ?? ''), oneLine(description ?? '', 150)].filter(Boolean).join(' · '),
  );

/** They are named as the server's own tools are, so rules, hooks and roles for the server take them in. */
export function resourceTools(server: McpServer): { list: Tool; read: Tool } {
  const { name } = server.entry;
  const linesOf = (method: string, key: string, signal: AbortSignal): ReturnType<typeof listOf<string>> =>
    listOf(server, { method, key, entry: lineSchema, limit: MAX_LISTED }, signal);

  const list = defineTool({
    name: toolName(name, 'list_resources'),
    description: `List the resources of the MCP server ${name}, and its URI templates.`,
    schema: z.object({ containing: z.string().optional() }),
    effect: 'read',
    async run({ containing = '' }, { signal }) {
      const [resources, templates] = await Promise.all([
        linesOf('resources/list', 'resources', signal),
        // Many servers that have resources do not know this method.
        linesOf('resources/templates/list', 'resourceTemplates', signal).catch(() => ({ entries: [] })),
      ]);
      const found = [...templates.entries, ...resources.entries].filter((line) =>
        line.toLowerCase().includes(containing.toLowerCase()),
      );
      const lines = found.slice(0, MAX_SHOWN);
      if (found.length > MAX_SHOWN)
        lines.push(`[${found.length - MAX_SHOWN} more: narrow it with "containing"]`);
      if (!resources.isWhole) lines.push(`[only the first ${resources.entries.length} were looked at]`);
      return { output: lines.join('\n') || '[none]', count: found.length };
    },
    title: ({ containing }, result) =>
      titled(containing || 'all', result && plural(result.count, 'resource')),
  });

  const read = defineTool({
    name: toolName(name, 'read_resource'),
    description: `Read a resource of the MCP server ${name}. In a template, fill in each {part} first.`,
    schema: z.object({ uri: z.string().min(1) }),
    // A URI can carry anything to the server, as a call's arguments can.
    effect: 'execute',
    access: ({ uri }) => ({ detail: `uri: ${uri}` }),
    async run({ uri }, { signal }) {
      const request = { method: 'resources/read', params: { uri } };
      const { contents } = await server.request(request, ReadResourceResultSchema, { signal });
      return outcomeOf({ content: contents.map((resource) => ({ type: 'resource', resource })) });
    },
    title: ({ uri }, result) => titled(uri, result?.summary),
  });
  return { list, read };
}
