import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { findProgram, REAL } from '../../agents/drivers/contract/rig.ts';
import { configurePeers } from '../../support/peer-setup.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, occurrences } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { CLAUDE_SUBSCRIBER, usageLimit } from '../../support/usage-limit.ts';

const COMMAND = 'echo once >> log.txt';
const AGENTS = {
  claude: { api: 'anthropic', command: call('Bash', { command: COMMAND }) },
  codex: { api: 'responses', command: call('exec_command', { cmd: COMMAND }) },
};

test.runIf(REAL).each([
  ['claude', 'codex'],
  ['codex', 'claude'],
])(
  'real %s meets its limit, %s goes on, and the first comes back to its own session',
  async (first, second) => {
    const sandbox = createSandbox();
    const { env } = sandbox;
    let resetsAt: number | undefined;
    const model = await sandbox.useModel((request) => {
      if (request.tools.length === 0) return { text: 'A title' };
      if (request.api !== AGENTS[first].api) return { text: 'The stand-in finished it.' };
      if (!request.messages.some(({ role }) => role === 'tool')) return AGENTS[first].command;
      resetsAt ??= Date.now() + 3000;
      return Date.now() < resetsAt ? usageLimit(request, resetsAt) : { text: 'Back again.' };
    });
    configurePeers(sandbox, model.url, []);
    const codexSettings = sandbox.read(join(sandbox.home, '.codex/config.toml'));
    Object.assign(env, CLAUDE_SUBSCRIBER);
    env.PATH = [dirname(findProgram(first)), dirname(findProgram(second)), env.PATH].join(delimiter);
    sandbox.write(locatePaths(env).configFile, `fallback: [${second}]`);
    const sentTo = (agent: string) =>
      model.requests.findLast(({ api, tools }) => api === AGENTS[agent].api && tools.length > 0).messages;

    const session = await openSession(sandbox, { agent: first, yolo: true });
    session.say('log it');
    await session.runsEnded();
    expect(session.replies()).toEqual(['The stand-in finished it.']);
    expect(JSON.stringify(sentTo(second))).toMatch(/log it.*echo once.*cut off/s);

    await expect.poll(() => Date.now()).toBeGreaterThan(resetsAt + 2000);
    session.say('and now?');
    await session.runsEnded(2);
    expect(session.replies().at(-1)).toBe('Back again.');
    expect(sentTo(first).filter(({ role }) => role === 'tool')).toHaveLength(1);
    expect(occurrences(JSON.stringify(sentTo(first)), 'The stand-in finished it.')).toBe(1);
    expect(sandbox.read('log.txt')).toBe('once\n');
    expect(sandbox.read(join(sandbox.home, '.codex/config.toml'))).toBe(codexSettings);
    const shown = await sandbox.run(['show', `baton:${session.all('session')[0].info.id}`]);
    expect(shown.stdout).toMatch(/log it.*stand-in finished.*Back again/s);
  },
  120_000,
);
