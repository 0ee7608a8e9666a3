import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, findProgram, REAL, type Subject } from '../contract/rig.ts';
import { failsWith, makesCalls, recalls } from '../contract/scripts.ts';
import { PING_SERVER } from './governed.ts';

const WAYS = {
  copilot: {
    shell: (command) => ({ name: 'bash', args: { command, description: 'Run it' } }),
    write: (path, file_text) => ({ name: 'create', args: { path, file_text } }),
    ping: 'team-ping',
  },
  qwen: {
    shell: (command) => ({ name: 'run_shell_command', args: { command, is_background: false } }),
    write: (file_path, content) => ({ name: 'write_file', args: { file_path, content } }),
    ping: 'mcp__team__ping',
  },
};

for (const [command, ways] of Object.entries(WAYS)) {
  const { load, args } = DRIVEN_AGENTS.find(({ name }) => name === command)!;
  const subject: Subject = { command, args, driver: await load(), asks: false, ...ways };

  describe.skipIf(REAL && !findProgram(command))(`the ${command} driver`, () => {
    it("calls baton's tools, and asks before it writes", async () => {
      const script = makesCalls(() => [{ name: ways.ping, args: {} }, subject.write(path, 'hello\n')]);
      const { connect, heard, sandbox } = await createRig(subject, 'allowed', script);
      const path: string = join(sandbox.workspace, 'note.txt');
      const server = sandbox.write(join(sandbox.root, 'server.cjs'), PING_SERVER);
      const mcpServers = [
        { name: 'team', command: 'node', args: [server], env: { ANSWER: 'pong' }, timeoutMs: 604_800_000 },
      ];
      await (await connect({ mcpServers })).ask('Ping, and leave a note.');
      expect(heard.results).toMatchObject([
        { status: 'ok', output: expect.stringContaining('pong') },
        { status: 'ok' },
      ]);
      expect(heard.questions.at(-1)).toMatchObject({
        access: { effect: 'write', paths: [path] },
        diff: expect.stringContaining('+hello'),
      });
      expect(heard.text).toBe('Done.');
    });

    it('runs nothing when refused', async () => {
      const { connect, heard, sandbox } = await createRig(
        subject,
        'refused',
        makesCalls(() => [subject.shell('touch note.txt')]),
      );
      heard.allow = false;
      await (await connect()).ask('Leave a note.');
      expect(heard.questions).toMatchObject([{ access: { effect: 'execute', command: 'touch note.txt' } }]);
      expect(heard.results).toMatchObject([{ status: 'denied' }]);
      if (REAL) expect(existsSync(join(sandbox.workspace, 'note.txt'))).toBe(false);
    });

    it('resumes a session with its history, without showing it again', async () => {
      const { connect, heard } = await createRig(subject, 'resume', recalls);
      const first = await connect();
      await first.ask('Remember the walrus.');
      await first.connection.close();
      heard.text = '';
      await (await connect({ resume: heard.session })).ask('And another walrus.');
      expect(heard.text).toBe('Walruses: 2.');
    });

    it('fails the turn with what the API said', async () => {
      const { connect, heard } = await createRig(
        subject,
        'api-error',
        failsWith(400, 'The moon is in the way.'),
      );
      await expect((await connect()).ask('Hello.')).rejects.toThrow('The moon is in the way.');
      expect(heard.text).toBe('');
    });
  });
}
