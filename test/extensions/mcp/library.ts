import { fileURLToPath } from 'node:url';

const FILE = fileURLToPath(new URL('library-server.mjs', import.meta.url));

/** Settings that start the library server as `lib`, with that many bulky tools. */
export const library = (shelves = 0, more = {}) =>
  `mcp_servers: ${JSON.stringify({ lib: { command: process.execPath, args: [FILE, `${shelves}`], ...more } })}\n`;
