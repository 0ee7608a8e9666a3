import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { ModelRequest, Reply } from '../../support/model-server.ts';
import { configurePeers } from '../../support/peer-setup.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, occurrences } from '../../support/script.ts';
import { findProgram, REAL } from './contract/rig.ts';

/** How each agent's model calls a bridged tool. */
const CALLS = {
  claude: (tool: string) => ({ name: `mcp__batonlink__${tool}` }),
  codex: (tool: string) => ({ name: tool, namespace: 'mcp__batonlink' }),
  opencode: (tool: string) => ({ name: `batonlink_${tool}` }),
  gemini: (tool: string) => ({ name: `mcp_batonlink_${tool}` }),
};
const AGENTS = [...Object.keys(CALLS), 'pi'];
const SETTINGS = [
  '.claude/settings.json',
  '.codex/config.toml',
  '.config/opencode/opencode.json',
  '.gemini/settings.json',
  '.pi/agent/settings.json',
];

const heard = ({ messages }: ModelRequest) =>
  messages.flatMap(({ role, text }) => (role === 'user' ? text : [])).join('\n');

function play(request: ModelRequest): Reply {
  if (request.tools.length === 0) return { text: 'A title' };
  const results = request.messages.filter(({ role }) => role === 'tool').length;
  const agent = /Play (\w+)\./.exec(heard(request))?.[1];
  if (!agent) {
    const members = AGENTS.map((name) => ({ name, agent: name, prompt: `Play ${name}.` }));
    return results === 0 ? call('team_create', { name: 'mixed', members }) : { text: 'Noted.' };
  }
  if (agent === 'pi') return { text: 'Result of pi.' };
  const steps = [
    { ...CALLS[agent]('team_read_messages'), args: {} },
    { ...CALLS[agent]('team_send_message'), args: { to: 'lead', body: `Result of ${agent}.` } },
  ];
  return results < steps.length ? { calls: [steps[results]] } : { text: 'Sent.' };
}

test.runIf(REAL)(
  'real agents report to the lead once each, and their settings stay as they were',
  async () => {
    const sandbox = createSandbox();
    const { env, home, workspace } = sandbox;
    const model = await sandbox.useModel(play);
    configurePeers(sandbox, model.url, [workspace]);
    env.PATH = [...AGENTS.map((agent) => dirname(findProgram(agent))), env.PATH].join(delimiter);
    const settings = () =>
      SETTINGS.map((path) => join(home, path)).map((path) => existsSync(path) && sandbox.read(path));
    const before = settings();

    const { exitCode, stderr } = await sandbox.run(['run', '--yolo', 'Form a team.']);

    expect(exitCode, stderr).toBe(0);
    const lead = heard(model.requests.findLast((request) => heard(request).includes('Form a team.')));
    for (const agent of AGENTS) {
      expect(occurrences(lead, `Result of ${agent}.`), lead).toBe(1);
      expect(lead).toMatch(new RegExp(`from="${agent}"[^<]*Result of ${agent}`));
    }
    const outputs = model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === 'tool'));
    expect(outputs.some(({ text }) => text.includes('No unread mail.'))).toBe(true);
    expect(model.requests.map(heard).join()).not.toContain('Reminder: you have not reported');
    expect(settings()).toEqual(before);
    // Claude Code keeps its own counters beside its list of servers, so this file does change.
    expect(sandbox.read(join(home, '.claude.json'))).not.toContain('relay.js');
  },
);
