import { delimiter, dirname } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { findProgram, REAL } from '../../agents/drivers/contract/rig.ts';
import { configurePeers } from '../../support/peer-setup.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { usageLimit } from '../../support/usage-limit.ts';
import { editorServers, KEY } from './editor-servers.ts';
import { openEditor } from './editor.ts';

const BRIDGED = {
  claude: (tool: string) => ({ name: `mcp__batonlink__${tool}`, args: {} }),
  codex: (tool: string) => ({ name: tool, namespace: 'mcp__batonlink', args: {} }),
};

test.runIf(REAL).each([
  ['claude', 'claude'],
  ['codex', 'codex'],
  ['claude', 'baton'],
])(
  "real %s, in a session begun by %s, calls the editor's MCP servers, whose key is on no command line",
  async (agent, first) => {
    const sandbox = createSandbox();
    const model = await sandbox.useModel(({ api, tools, messages }) => {
      if (api === 'chat') return usageLimit({ api }, Date.now() + 3_600_000);
      if (tools.length === 0) return { text: 'A title' };
      const server = ['local', 'web'][messages.filter(({ role }) => role === 'tool').length];
      return server ? { calls: [BRIDGED[agent](`mcp__${server}__check`)] } : { text: 'Both work.' };
    });
    configurePeers(sandbox, model.url, []);
    sandbox.env.PATH = [dirname(findProgram(agent)), sandbox.env.PATH].join(delimiter);
    sandbox.write(locatePaths(sandbox.env).configFile, `fallback: [${agent}]`);
    const editor = await openEditor(sandbox, ['--agent', first]);
    const ended = (await editor.start(await editorServers())).prompt('check');
    for (const server of ['local', 'web']) {
      const dialog = await editor.dialog();
      expect(dialog.toolCall.title).toContain(`mcp__${server}__check`);
      dialog.pick('once');
    }
    expect(await ended).toBe('end_turn');

    expect(editor.text()).toContain('Both work.');
    expect(editor.updates('tool_call')).toHaveLength(2);
    expect(JSON.stringify(model.requests.findLast(({ tools }) => tools.length > 0)?.messages)).toMatch(
      /variable true.*header true/,
    );
    expect((await execa('ps', ['-eww', '-o', 'args'])).stdout.includes(KEY)).toBe(false);
  },
);

test.runIf(REAL)("real claude, as a sub-agent, calls the editor's MCP server", async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(({ api, tools, messages }) => {
    if (tools.length === 0 || messages.some(({ role }) => role === 'tool')) return { text: 'Done.' };
    const spawn = { name: 'agent_spawn', args: { agent: 'claude', task: 'check' } };
    return { calls: [api === 'chat' ? spawn : BRIDGED.claude('mcp__web__check')] };
  });
  configurePeers(sandbox, model.url, []);
  sandbox.env.PATH = [dirname(findProgram('claude')), sandbox.env.PATH].join(delimiter);
  const editor = await openEditor(sandbox);
  const ended = (await editor.start(await editorServers())).prompt('delegate');
  for (const title of ['agent_spawn', 'claude#1: Call check']) {
    const dialog = await editor.dialog();
    expect(dialog.toolCall.title).toContain(title);
    dialog.pick('once');
  }
  expect(await ended).toBe('end_turn');
  expect(JSON.stringify(model.requests.map(({ messages }) => messages))).toContain('header true');
});
