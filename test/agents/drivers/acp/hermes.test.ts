import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, REAL, type Subject } from '../contract/rig.ts';
import { makesCalls } from '../contract/scripts.ts';
import { driverContract } from '../contract/suite.ts';
import { countsEachTurnOnce } from './summed-usage.ts';

const { args, load } = DRIVEN_AGENTS.find(({ name }) => name === 'hermes')!;
const hermes: Subject = {
  command: 'hermes',
  args,
  driver: await load(),
  shell: (command) => ({ name: 'terminal', args: { command } }),
  write: (path, content) => ({ name: 'write_file', args: { path, content } }),
  asks: false,
  refusesReadOnly: true,
};

driverContract(hermes, () => {
  countsEachTurnOnce(hermes);

  it.each([
    [true, 'allowed', 'ok'],
    [false, 'refused', 'denied'],
  ])('shows a call that it asks about once (allowed: %s)', async (allow, recording, status) => {
    const script = makesCalls(() => [hermes.shell('rm -r build'), hermes.write(path, 'hello\n')]);
    const { connect, heard, sandbox } = await createRig(hermes, recording, script);
    const path: string = join(sandbox.workspace, 'note.txt');
    sandbox.write(join(sandbox.workspace, 'build/out.js'), '');
    heard.allow = allow;
    await (await connect()).ask('Tidy up.');
    expect(heard.questions).toMatchObject([
      { access: { command: 'rm -r build' } },
      { access: { paths: [path] }, diff: expect.stringContaining('+hello') },
    ]);
    expect(heard.calls).toHaveLength(2);
    expect(heard.results).toMatchObject([{ status }, { status }]);
    if (REAL) expect(existsSync(path)).toBe(allow);
  });

  it('fails a turn that breaks off after part of an answer', async () => {
    const { connect } = await createRig(hermes, 'broken-off', ({ messages }) =>
      messages.some(({ role }) => role === 'tool')
        ? { status: 400, text: 'The moon is in the way.' }
        : { text: 'Looking.', calls: [hermes.shell('true')] },
    );
    await expect((await connect()).ask('Look.')).rejects.toThrow('The moon is in the way.');
  });

  it('takes an answer that only looks like a failure for an answer', async () => {
    const text = 'HTTP 404: not found.';
    const { connect, heard } = await createRig(hermes, 'looks-failed', () => ({ text }));
    await (await connect()).ask('What does it say?');
    expect(heard.text).toBe(text);
  });
});
