import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, REAL, type Subject } from '../contract/rig.ts';
import { answers, makesCalls } from '../contract/scripts.ts';
import { driverContract } from '../contract/suite.ts';
import { overhear, PIXEL } from '../overhear.ts';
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

  // A recording keeps no list of commands.
  it.runIf(REAL)('lists its commands and models, expands a command, and takes an image', async () => {
    const script = makesCalls(() => [opencode.shell('echo one; sleep 1; echo two')]);
    const { connect, listener, sandbox, model } = await createRig(opencode, 'abilities', script);
    const more = overhear(listener);
    sandbox.write('.opencode/command/tidy.md', '---\ndescription: Tidy up\n---\nSWEEP $ARGUMENTS');
    const { ask, connection } = await connect();
    expect(more.models.map(({ id }) => id).join()).toContain('/scripted');
    await vi.waitFor(
      () => expect(more.commands).toContainEqual({ name: 'tidy', summary: 'Tidy up' }),
      10_000,
    );
    await ask('/tidy hall');
    expect(JSON.stringify(model.requests)).toContain('SWEEP hall');
    expect(more.progress).toContain('one\n');
    expect(connection.takesImages).toBe(true);
    await connection.turn('Look.', () => {}, new AbortController().signal, [PIXEL]);
    // OpenCode tells a model that is not set up for images of one that it left out.
    expect(model.requests.at(-1)?.messages.at(-1)?.text).toMatch(/image/i);
  });

  it('does not start when it cannot be given permissions', async () => {
    const { connect } = await createRig(opencode, 'answer', answers, { fault: 'mute' });
    await expect(connect({ env: { OPENCODE_CONFIG_CONTENT: '{' } })).rejects.toThrow('not plain JSON');
  });
});
