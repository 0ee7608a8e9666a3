import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, type Subject } from '../contract/rig.ts';
import { answers } from '../contract/scripts.ts';
import { driverContract } from '../contract/suite.ts';
import { governed } from './governed.ts';

const opencode: Subject = {
  command: 'opencode',
  driver: await DRIVEN_AGENTS.find(({ name }) => name === 'opencode')!.load(),
  shell: (command) => ({ name: 'bash', args: { command, description: 'Run it' } }),
  write: (filePath, content) => ({ name: 'write', args: { filePath, content } }),
  asks: true,
};

driverContract(opencode, () => {
  governed(opencode, {
    read: (filePath) => ({ name: 'read', args: { filePath } }),
    edit: (filePath, oldString, newString) => ({ name: 'edit', args: { filePath, oldString, newString } }),
    shellIn: (workdir, command) => ({ name: 'bash', args: { command, workdir, description: 'Run it' } }),
    ping: 'team_ping',
    delegate: 'task',
    loosen(home) {
      const file = join(home, '.config/opencode/opencode.json');
      const permission = { '*': 'allow', bash: 'allow', edit: 'allow', read: 'allow' };
      const given = JSON.parse(readFileSync(file, 'utf8'));
      const loose = { permission, agent: { build: { permission } }, default_agent: 'plan' };
      writeFileSync(file, JSON.stringify({ ...given, ...loose }));
    },
  });

  it('does not start when it cannot be given permissions', async () => {
    const { connect } = await createRig(opencode, 'answer', answers, { fault: 'mute' });
    await expect(connect({ env: { OPENCODE_CONFIG_CONTENT: '{' } })).rejects.toThrow('not plain JSON');
  });
});
