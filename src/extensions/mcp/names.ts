import { createHash } from 'node:crypto';

/** The longest tool name that every provider takes. */
const MAX_NAME = 64;
const MAX_SERVER = 32;

/** `mcp__server`, which as a rule stands for all of its tools. It never holds a second `__`. */
export function serverPrefix(server: string): string {
  const plain = server.replace(/[^A-Za-z\d-]+/g, '_').replace(/^_|_$/g, '');
  // Claude Code spells `plugin:name:server` with underscores, and rules written for it must match.
  const spelt = server.startsWith('plugin:') ? server.replaceAll(':', '_') : server;
  return `mcp__${fitted(spelt, plain, MAX_SERVER)}`;
}

/** It depends on no other tool, so a saved rule keeps its meaning as tools come and go. */
export function toolName(server: string, tool: string): string {
  const start = `${serverPrefix(server)}__`;
  return start + fitted(tool, tool.replace(/[^\w-]/g, '_'), MAX_NAME - start.length);
}

/** A name that had to change gets a hash of the original, which keeps `a.b` apart from `a_b`. */
function fitted(original: string, plain: string, limit: number): string {
  if (plain && plain === original && plain.length <= limit) return plain;
  const hash = createHash('sha256').update(original).digest('hex').slice(0, 8);
  return `${plain.slice(0, limit - hash.length - 1)}-${hash}`;
}
