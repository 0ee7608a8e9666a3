import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../src/agents/drivers/list.ts';
import { asksAlways } from './asks-always.ts';
import { createRig, type Subject } from './contract/rig.ts';
import { makesCalls } from './contract/scripts.ts';
import { driverContract } from './contract/suite.ts';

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

  it('asks about the file that pi will open, however the model spells it', async () => {
    const script = makesCalls(() => [pi.write('@~/note.txt', 'hello\n')]);
    const { connect, heard, sandbox } = await createRig(pi, 'spelling', script);
    await (await connect()).ask('Leave a note.');
    expect(heard.questions).toMatchObject([{ access: { paths: [join(sandbox.home, 'note.txt')] } }]);
  });
});
