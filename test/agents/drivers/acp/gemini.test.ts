import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, type Subject } from '../contract/rig.ts';
import { ANSWER, answers } from '../contract/scripts.ts';
import { driverContract } from '../contract/suite.ts';
import { governed } from './governed.ts';

const gemini: Subject = {
  command: 'gemini',
  driver: await DRIVEN_AGENTS.find(({ name }) => name === 'gemini')!.load(),
  shell: (command) => ({ name: 'run_shell_command', args: { command } }),
  write: (file_path, content) => ({ name: 'write_file', args: { file_path, content } }),
  asks: true,
};

driverContract(gemini, () => {
  governed(gemini, {
    read: (file_path) => ({ name: 'read_file', args: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: 'replace',
      args: { file_path, old_string, new_string, instruction: 'Replace it' },
    }),
    shellIn: (dir_path, command) => ({
      name: 'run_shell_command',
      args: { command, dir_path, description: 'Run it' },
    }),
    ping: 'mcp_team_ping',
    delegate: 'invoke_agent',
    loosen(home) {
      const file = join(home, '.gemini/settings.json');
      const given = JSON.parse(readFileSync(file, 'utf8'));
      const general = { ...given.general, defaultApprovalMode: 'auto_edit' };
      writeFileSync(
        file,
        JSON.stringify({ ...given, general, tools: { allowed: ['run_shell_command', 'replace'] } }),
      );
    },
  });

  it('starts afresh, and says so, when the session was never saved', async () => {
    const { connect, heard } = await createRig(gemini, 'never-saved', answers);
    const { connection, ask } = await connect({ resume: 'never-saved' });
    await ask('Explain the total.');
    expect(heard.warnings.join()).toContain('did not keep the earlier conversation');
    expect(heard.session).not.toBe('never-saved');
    expect(heard.text).toBe(ANSWER);
    expect(connection.steer).toBeUndefined();
  });
});
