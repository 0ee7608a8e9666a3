import { z } from 'zod';
import { estimateRequestTokens } from '../../../model/tokens.ts';
import { clip, plural } from '../../../system/text.ts';
import type { Tool } from '../../../protocol/tool.ts';
import { defineTool, MAX_OUTPUT } from '../../../tools/define-tool.ts';
import { titled } from '../../../tools/title.ts';

/** What the tools of MCP servers may take of each request: a share of the window, within bounds, in tokens. */
const SHARE = 0.05;
const SMALLEST_ROOM = 2000;
const LARGEST_ROOM = 10_000;
const MAX_DEFINITIONS = 5;
const MAX_OTHER_NAMES = 30;
/** A word in a tool's name says more than one in its description. */
const NAME_WEIGHT = 3;

/** The tools to describe to the model. If the servers' do not fit, `tool_search` stands for the largest servers. */
export function withinWindow(tools: Tool[], window: number): { shown: Tool[]; searches: boolean } {
  const room = Math.min(Math.max(window * SHARE, SMALLEST_ROOM), LARGEST_ROOM);
  const servers = [...byServer(tools).values()].map((own) => ({ own, size: sizeOf(own) }));
  const hidden = new Set<Tool>();
  let used = 0;
  for (const { own, size } of servers.sort((a, b) => a.size - b.size)) {
    used += size;
    if (used > room) for (const tool of own) hidden.add(tool);
  }
  if (hidden.size === 0) return { shown: tools, searches: false };
  return {
    shown: [...tools.filter((tool) => !hidden.has(tool)), toolSearch([...hidden], room)],
    searches: true,
  };
}

/** `room` is in tokens. An answer keeps to it, and the list of names to a quarter of it. */
function toolSearch(tools: Tool[], room: number): Tool {
  return defineTool({
    name: 'tool_search',
    description:
      'Get the descriptions and arguments of tools that are not in this list, then run them with call_tool. ' +
      `It has these:\n${catalogue(tools, room)}`,
    schema: z.object({ query: z.string().min(1).max(1000).describe('Keywords, or tool names') }),
    effect: 'internal',
    parallel: true,
    async run({ query }) {
      const found = matching(tools, query);
      if (found.length === 0)
        return {
          output: `No tool matches. Try other words. There are:\n${catalogue(tools, room)}`,
          count: 0,
        };
      const described = found
        .slice(0, MAX_DEFINITIONS)
        .filter((_, at) => at === 0 || sizeOf(found.slice(0, at + 1)) < Math.min(room, MAX_OUTPUT / 5));
      const others = found
        .slice(described.length, described.length + MAX_OTHER_NAMES)
        .map(({ name }) => name);
      const lines = [
        ...described.map(({ name, description, inputSchema }) =>
          JSON.stringify({ name, description, inputSchema }),
        ),
        ...(others.length > 0 ? [`Others that match: ${others.join(', ')}`] : []),
      ];
      return { output: lines.join('\n'), count: described.length };
    },
    title: ({ query }, result) => titled(query, result && plural(result.count, 'tool')),
  });
}

/** The tools that the query names, or else those with its words, best first. Rare words count for more. */
function matching(tools: Tool[], query: string): Tool[] {
  const names = new Set(query.split(/[^\w-]+/));
  const named = tools.filter(({ name }) => names.has(name));
  if (named.length > 0) return named;

  const entries = tools.map((tool) => ({
    tool,
    name: tool.name.toLowerCase(),
    text: [tool.name, tool.description, ...Object.keys(tool.inputSchema.properties ?? {})]
      .join(' ')
      .toLowerCase(),
    score: names.has(tool.name.slice(prefixOf(tool).length)) ? NAME_WEIGHT : 0,
  }));
  for (const word of new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu))) {
    const stem = word.replace(/(?<=...)(?:ies|e?s)$/, '');
    // A very short word, such as "pr", is part of too many others.
    const pattern = new RegExp(/^[a-z]{1,2}$/.test(stem) ? `(?<![a-z])${stem}s?(?![a-z])` : stem);
    const holders = entries.filter(({ text }) => pattern.test(text));
    const idf = Math.log(1 + entries.length / holders.length);
    for (const entry of holders) entry.score += idf * (pattern.test(entry.name) ? NAME_WEIGHT : 1);
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}

/** A line for each server, with as many of its tools' names as fit in `limit` characters between them. */
function catalogue(tools: Tool[], limit: number): string {
  const servers = [...byServer(tools)];
  const lines = servers.map(([prefix, own]) => {
    const names = own.map(({ name }) => name.slice(prefix.length)).join(', ');
    return `${prefix}* (${own.length}): ${clip(names, Math.ceil(limit / servers.length))}`;
  });
  return lines.join('\n');
}

function byServer(tools: Tool[]): Map<string, Tool[]> {
  const servers = new Map<string, Tool[]>();
  for (const tool of tools) {
    const prefix = prefixOf(tool);
    if (prefix) servers.set(prefix, [...(servers.get(prefix) ?? []), tool]);
  }
  return servers;
}

/** `mcp__server__`, or nothing for a tool of baton's own. */
function prefixOf({ name }: Tool): string {
  return /^mcp__.+?__/.exec(name)?.[0] ?? '';
}

/** A tool never changes, and each step weighs them all several times. */
const weighed = new WeakMap<Tool, number>();

function sizeOf(tools: Tool[]): number {
  return tools.reduce((sum, tool) => {
    const size = weighed.get(tool) ?? estimateRequestTokens({ system: '', tools: [tool], items: [] });
    weighed.set(tool, size);
    return sum + size;
  }, 0);
}
