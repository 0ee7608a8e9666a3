import { expect, it, vi } from 'vitest';
import { reviewTarget } from '../../../src/agents/drivers/codex/commands.ts';
import { codexDriver } from '../../../src/agents/drivers/codex/driver.ts';
import { createRig, REAL } from './contract/rig.ts';
import { makesCalls, SLOW } from './contract/scripts.ts';
import { overhear, PIXEL } from './overhear.ts';

vi.setConfig({ testTimeout: 60_000 });

const shell = (cmd, more = {}) => ({ name: 'exec_command', args: { cmd, ...more } });
const codex = { command: 'codex', driver: codexDriver('Log in.'), asks: true, shell, write: shell };
const never = new AbortController().signal;

async function rig(recording, script) {
  const made = await createRig(codex, recording, script);
  return { ...made, more: overhear(made.listener) };
}

it('lists its models and commands, and takes an image', async () => {
  const { connect, heard, more } = await rig('image', (request) => ({
    text: `Image: ${JSON.stringify(request.raw).includes('input_image')}`,
  }));
  const { connection } = await connect();
  await connection.turn('Look.', () => {}, never, [PIXEL]);
  expect(heard.text).toBe('Image: true');
  await vi.waitFor(() => expect(more.models[0].id).toMatch(/^gpt/));
  await vi.waitFor(() =>
    expect(more.commands.slice(0, 2)).toMatchObject([{ name: 'compact' }, { name: 'review' }]),
  );
});

// A recording keeps no list of skills.
it.runIf(REAL)('runs a skill as a command', async () => {
  const made = await createRig(codex, 'skill', ({ messages }) => ({
    text: `Read: ${messages.some(({ text }) => text.includes('SWEEP'))}`,
  }));
  made.sandbox.write('.agents/skills/tidy/SKILL.md', '---\nname: tidy\ndescription: Tidy up\n---\nSWEEP');
  await (await made.connect()).ask('/tidy the hall');
  expect(made.heard.text).toBe('Read: true');
});

it('reviews and compacts', async () => {
  const verdict = {
    findings: [],
    overall_correctness: 'patch is correct',
    overall_explanation: 'Sound.',
    overall_confidence_score: 1,
  };
  const { connect, heard } = await rig(
    'review',
    makesCalls(
      () => [shell('echo diff')],
      () => JSON.stringify(verdict),
    ),
  );
  const { ask } = await connect();
  await ask('/review');
  expect(heard.text).toBe('Sound.');
  expect(heard.results).toMatchObject([{ status: 'ok', output: 'diff\n' }]);
  await ask('/compact');
  expect(heard.waits).toContain('Compacting');
  expect(heard.taken).toEqual(['/review', '/compact']);
});

it('interrupts a review, and goes on in the same process', async () => {
  const { connect, heard } = await rig('review-interrupt', ({ messages }) =>
    messages.at(-1)?.text === 'Hello.'
      ? { text: 'Back.' }
      : messages.at(-1)?.role === 'tool'
        ? { text: SLOW.repeat(400), chunk: 5, chunkMs: 150 }
        : { calls: [shell('echo diff')] },
  );
  const { ask } = await connect();
  const stop = new AbortController();
  const review = ask('/review', stop.signal);
  await vi.waitFor(() => expect(heard.results).toHaveLength(1), 30_000);
  stop.abort(new Error('Stopped.'));
  await expect(review).rejects.toThrow('Stopped.');
  await ask('Hello.');
  expect(heard.text).toMatch(/Back\.$/);
});

it.each([
  ['--base main', { type: 'baseBranch', branch: 'main' }],
  ['--commit=abc', { type: 'commit', sha: 'abc' }],
  ['the locking', { type: 'custom', instructions: 'the locking' }],
])('takes /review %s', (argument, target) => expect(reviewTarget(argument)).toEqual(target));

it('asks its questions in plan mode, and has left that mode when resumed in another', async () => {
  const options = ['Cents', 'Floats'].map((label) => ({ label, description: label }));
  const questions = [{ id: 'unit', header: 'Unit', question: 'Which unit?', options }];
  const { connect, heard, more } = await rig('plan', ({ messages }) => {
    const { role, text } = messages.at(-1)!;
    if (role !== 'tool') return { calls: [{ name: 'request_user_input', args: { questions } }] };
    return {
      text: text.includes('Cents') ? '<proposed_plan>\nUse cents.\n</proposed_plan>' : 'Not planning.',
    };
  });
  const planning = await connect({ approval: 'plan', readOnly: true });
  await planning.ask('Plan it.');
  expect(heard.text).toBe('Use cents.\n');
  await planning.connection.close();
  await (await connect({ resume: heard.session })).ask('Do it.');
  expect(heard.text).toContain('Not planning.');
  expect(more.asked).toMatchObject([
    { title: 'Which unit?', choices: [{ label: 'Cents' }, {}, { input: {} }] },
  ]);
});

it('shows its checklist and the output of a running command, which can be stopped after the turn', async () => {
  const plan = { name: 'update_plan', args: { plan: [{ step: 'Serve', status: 'in_progress' }] } };
  const serve = shell('sleep 1; echo ready; sleep 100', { yield_time_ms: 4000 });
  const { connect, heard, more, sandbox } = await rig(
    'terminal',
    makesCalls(() => [plan, serve]),
  );
  const config = `${sandbox.home}/.codex/config.toml`;
  sandbox.write(config, `${sandbox.read(config)}\n[tools.update_plan]\nenabled = true\n`);
  const { ask, connection } = await connect();
  await ask('Serve it.');
  expect(heard.calls[0].args).toEqual({ todos: [{ text: 'Serve', status: 'in_progress' }] });
  expect(more.progress).toEqual(['ready\n']);
  expect(more.work).toMatchObject([{ state: 'running', title: expect.stringContaining('echo ready') }]);
  await connection.stopWork?.(more.work[0].id);
  expect(more.work.at(-1)?.state).toBe('stopped');
});

it("shows a sub-agent's calls as its own, and its result", async () => {
  const tool = (name, args) => ({ calls: [{ name, namespace: 'multi_agent_v1', args }] });
  const { connect, heard, more } = await rig('sub-agent', ({ messages }) => {
    const { role, text } = messages.at(-1)!;
    if (messages.some((each) => each.text === 'Count.'))
      return role === 'tool' ? { text: 'Three.' } : { calls: [shell('echo 3')] };
    if (text === 'Delegate.') return tool('spawn_agent', { message: 'Count.' });
    const child = /"agent_id":"([^"]+)/.exec(text)?.[1];
    return child ? tool('wait_agent', { targets: [child] }) : { text: 'Done.' };
  });
  await (await connect()).ask('Delegate.');
  expect(more.parents).toEqual({ 'echo 3': heard.calls[0].id });
  expect(more.work.at(-1)).toMatchObject({
    kind: 'agent',
    title: 'Count.',
    state: 'done',
    activity: 'Three.',
  });
  expect(heard.text).toBe('Done.');
});

it('holds back a turn that it begins for a goal until that is followed', async () => {
  const goal = (name, args) => ({ calls: [{ name, namespace: 'goals', args }] });
  const replies = [
    goal('create_goal', { objective: 'Finish' }),
    { text: 'Begun.' },
    goal('update_goal', { status: 'complete' }),
  ];
  const { connect, heard, more } = await rig('goal', () => replies.shift() ?? { text: 'Finished.' });
  const { ask, connection } = await connect();
  await ask('Set a goal.');
  await vi.waitFor(() => expect(more.wakings).toHaveLength(1), 10_000);
  expect(heard.text).toBe('Begun.');
  await connection.follow?.(never);
  expect(heard.text).toBe('Begun.Finished.');
});
