import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serveTools } from '../../../src/agents/bridge/serve-tools.ts';

const KILLED = `require('node:net').createServer().listen('mcp.sock', () => process.kill(process.pid, 'SIGKILL'))`;

test('a new server removes the socket of a baton that was killed, and spares live and new ones', async () => {
  const parent = mkdtempSync(join(tmpdir(), 'b'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  async function serve() {
    const server = await serveTools('test', { tools: [], call: () => Promise.reject() }, parent);
    onTestFinished(() => server.close());
    return dirname(server.launch.args.at(-1));
  }
  const live = await serve();
  const [dead, recent] = ['dead', 'recent'].map((name) => join(parent, `baton-mcp-${name}`));
  for (const cwd of [dead, recent]) {
    mkdirSync(cwd);
    spawnSync(process.execPath, ['-e', KILLED], { cwd });
  }
  for (const folder of [live, dead]) utimesSync(folder, 0, 0);

  await serve();
  expect([live, dead, recent].map((folder) => existsSync(join(folder, 'mcp.sock')))).toEqual([
    true,
    false,
    true,
  ]);
  expect(existsSync(dead)).toBe(false);
});
