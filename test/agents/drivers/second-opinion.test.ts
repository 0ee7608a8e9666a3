import { execaSync } from 'execa';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Script, startModel } from '../../support/model-server.ts';
import { configurePeers } from '../../support/peer-setup.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { occurrences } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { findProgram, REAL } from './contract/rig.ts';

const HISTORIES = { claude: '.claude/projects', codex: '.codex/sessions', pi: '.pi/agent/sessions' };
const TOUCH = {
  claude: { name: 'Bash', args: { command: 'touch made' } },
  codex: { name: 'exec_command', args: { cmd: 'touch made' } },
  pi: { name: 'bash', args: { command: 'touch made' } },
};

async function withAgents(agents: string[], script: Script) {
  const sandbox = createSandbox();
  const model = await startModel(script);
  onTestFinished(model.stop);
  configurePeers(sandbox, model.url, [sandbox.workspace]);
  for (const agent of agents) sandbox.standIn(agent, `#!/bin/sh\nexec ${findProgram(agent)} "$@"\n`);
  return { sandbox, sent: () => model.requests.map(({ raw }) => JSON.stringify(raw)) };
}

function filesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  return files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'latin1')]);
}

test.runIf(REAL).each(Object.keys(HISTORIES))(
  'a fork in the real %s knows the conversation, cannot write, and leaves its history byte for byte',
  async (agent) => {
    const calls = [TOUCH[agent]];
    const { sandbox, sent } = await withAgents([agent], ({ raw, tools }) => {
      if (!JSON.stringify(raw).includes('which bird')) return { text: 'Noted the heron.' };
      return tools.length > 0 && calls.length > 0 ? { calls: calls.splice(0) } : { text: 'A heron.' };
    });
    const { stdout } = await sandbox.run(['run', '--json', '--agent', agent, 'Remember a bird']);
    const { id } = JSON.parse(stdout.split('\n')[0]).info;
    const history = join(sandbox.home, HISTORIES[agent]);
    const before = filesIn(history);
    const ask = () => sandbox.run(['session', 'ask', id.slice(0, 8), 'which bird?'], { cwd: sandbox.home });

    expect(await ask()).toMatchObject({
      stdout: 'A heron.',
      stderr: expect.stringContaining('read-only fork'),
    });
    expect(sent().findLast((text) => text.includes('which bird'))).toContain('Noted the heron.');
    expect(calls).toEqual([]);
    expect(existsSync(join(sandbox.workspace, 'made'))).toBe(false);
    expect(filesIn(history)).toEqual(before);

    // With no model of its own, baton gives the transcript to that agent.
    rmSync(sandbox.workspace, { recursive: true });
    expect(await ask()).toMatchObject({
      stdout: 'A heron.',
      stderr: expect.stringContaining('folder is gone'),
    });
    expect(filesIn(history)).toEqual(before);
  },
  120_000,
);

test.runIf(REAL).each([
  ['claude', 'codex'],
  ['codex', 'claude'],
])(
  'under the real %s, the real %s reviews, and the first keeps its own /review',
  async (main, reviewer) => {
    const read = (name: string) =>
      reviewer === 'codex'
        ? { name: 'exec_command', args: { cmd: `cat '${name}'` } }
        : { name: 'Read', args: { file_path: name } };
    const calls = [TOUCH[reviewer], read('.env'), read('[id]/.env'), read('old.js')];
    const { sandbox, sent } = await withAgents([main, reviewer], ({ raw, tools }) => {
      if (!JSON.stringify(raw).includes('+see ')) return { text: 'Noted.' };
      return tools.length > 0 && calls.length > 0 ? { calls: calls.splice(0) } : { text: 'It rounds down.' };
    });
    execaSync('git', ['init'], { cwd: sandbox.workspace, env: sandbox.env, extendEnv: false });
    sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), 'permissions:\n  deny: ["read(.env)"]\n');
    sandbox.write(join(sandbox.workspace, '.env'), 'hunter2\n');
    sandbox.write('[id]/.env', 'hunter2\n');
    sandbox.write('.gitignore', 'old.js\n');
    sandbox.write('old.js', 'free to read\n');
    sandbox.write(join(sandbox.workspace, 'cart.js'), 'see @.env now\n');
    const session = await openSession(sandbox, { agent: main, yolo: true });
    const ended = (count) =>
      expect.poll(() => session.all('run-end').length, { timeout: 60_000 }).toBe(count);

    session.slash('review', reviewer);
    await ended(1);
    expect(
      occurrences(
        sent().findLast((text) => text.includes('rounds down')),
        'It rounds down.',
      ),
    ).toBe(1);
    expect(
      sent()
        .join()
        .match(/hunter2|free to read/g),
    ).not.toContain('hunter2');
    expect(sent().join()).toContain('free to read');
    expect(calls).toEqual([]);
    expect(existsSync(join(sandbox.workspace, 'made'))).toBe(false);

    const count = sent().length;
    session.slash(`${main}:review`);
    await ended(2);
    expect(sent().length).toBeGreaterThan(count);
    expect(sent().join()).not.toContain(`${main}:review`);
  },
  120_000,
);
