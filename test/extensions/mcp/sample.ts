import { fileURLToPath } from 'node:url';

export const SAMPLE = {
  command: process.execPath,
  args: [fileURLToPath(new URL('sample-server.mjs', import.meta.url)), 'stdio'],
};
