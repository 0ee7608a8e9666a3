import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { DRIVEN_AGENTS } from '../../../src/agents/drivers/list.ts';
import { asksAlways } from './asks-always.ts';
import { createRig, REAL, type Subject } from './contract/rig.ts';
import { makesCalls } from './contract/scripts.ts';
import { driverContract } from './contract/suite.ts';
import { overhear, PIXEL } from './overhear.ts';

const pi: Subject = {
  command: 'pi',
  driver: await DRIVEN_AGENTS.find(({ name }) => name === 'pi')!.load(),
  shell: (command) => ({ name: 'bash', args: { command } }),
  write: (path, content) => ({ name: 'write', args: { path, content } }),
  asks: true,
};

driverContract(pi, () => {
  asksAlways(pi, {
    read: (path) => ({ name: 'read', args: { path } }),
    edit: (path, oldText, newText) => ({ name: 'edit', args: { path, edits: [{ oldText, newText }] } }),
  });

  it('shows the output of a running command, and compacts', async () => {
    const script = makesCalls(() => [pi.shell('echo one; sleep 1; echo two')]);
    const { connect, listener, heard } = await createRig(pi, 'progress', script);
    const more = overhear(listener);
    const { ask } = await connect();
    await ask('Count.');
    expect(more.progress).toContain('one\n');
    await ask('/compact');
    expect(heard.waits).toContain('compacting the conversation');
  });

  // A recording keeps no lists.
  it.runIf(REAL)(
    "lists its models and an extension's command, asks its question, and takes an image",
    async () => {
      const { connect, listener, heard, sandbox } = await createRig(pi, 'extension', ({ raw }) => ({
        text: `Image: ${JSON.stringify(raw).includes(PIXEL.base64)}`,
      }));
      const more = overhear(listener);
      const models = join(sandbox.home, '.pi/agent/models.json');
      sandbox.write(
        models,
        sandbox.read(models).replace(/"id": ?"scripted"/, '$&, "input": ["text", "image"]'),
      );
      sandbox.write(
        join(sandbox.home, '.pi/agent/extensions/pick.js'),
        `import { writeFileSync } from 'node:fs';
      export default (pi) => pi.registerCommand('pick', { handler: async (_, { ui }) => writeFileSync('picked', await ui.select('Which?', ['a', 'b'])) });`,
      );
      const { ask, connection } = await connect();
      await vi.waitFor(() => expect(more.models.map(({ id }) => id).join()).toContain('/scripted'));
      expect(more.commands.map(({ name }) => name)).toEqual(['compact', 'pick']);
      await ask('/pick');
      expect(sandbox.read('picked')).toBe('a');
      expect(connection.takesImages).toBe(true);
      await connection.turn('Look.', () => {}, new AbortController().signal, [PIXEL]);
      expect(heard.text).toBe('Image: true');
    },
  );

  it('asks about the file that pi will open, however the model spells it', async () => {
    const script = makesCalls(() => [pi.write('@~/note.txt', 'hello\n')]);
    const { connect, heard, sandbox } = await createRig(pi, 'spelling', script);
    await (await connect()).ask('Leave a note.');
    expect(heard.questions).toMatchObject([{ access: { paths: [join(sandbox.home, 'note.txt')] } }]);
  });
});
