import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { creates, says } from '../../agents/team/crew.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, firstText, lastText } from '../../support/script.ts';
import { editorServers, KEY } from './editor-servers.ts';
import { openEditor } from './editor.ts';

/** The lead's prompt is `go`, and each member's is its name. */
async function world(scripts, args: string[] = [], servers = []) {
  const sandbox = createSandbox();
  sandbox.env.BATON_LOG = join(sandbox.home, 'log');
  const model = await sandbox.useModel((request) =>
    scripts[firstText(request).match(/\b(go|ada|bob)\b/)![1]](request),
  );
  const editor = await openEditor(sandbox, args);
  /** The entries of a member's work, as the editor last heard of each. */
  const entries = (name: string) => {
    const calls = new Map(editor.updates().map((each) => [each.toolCallId, each]));
    return [...calls.values()].filter(({ toolCallId }) => toolCallId?.startsWith(`${name}@`));
  };
  const hasEnded = () => editor.frames().some(({ result }) => result?.stopReason);
  return { sandbox, model, editor, entries, hasEnded, thread: await editor.start(servers) };
}

const never = () => new Promise(() => {});

test("a team's turn stays open while its members work, and the editor sees them, their approvals and the board", async () => {
  const { sandbox, editor, thread, entries, hasEnded } = await world({
    go: says(creates('ada'), call('team_task_create', { subject: 'Make a file', description: 'Any' })),
    ada: says(call('bash', { command: 'touch made' }), 'I made it.'),
  });
  const ended = thread.prompt('go');
  const dialog = await editor.dialog();
  expect(dialog.toolCall.title).toMatch(/^ada@crew: Run this command\?.* touch made$/);
  await expect.poll(editor.text).toContain('parked on 1 agent');
  await expect
    .poll(() => entries('ada'))
    .toMatchObject([{ status: 'in_progress', title: 'ada@crew: waiting for your answer' }]);
  expect(editor.updates('plan')).toMatchObject([
    { entries: [{ content: 'Make a file', status: 'pending' }] },
  ]);
  expect(hasEnded()).toBe(false);

  dialog.pick('once');
  expect(await ended).toBe('end_turn');
  expect(sandbox.read('made')).toBe('');
  expect(editor.text()).toMatch(/ada → lead: .*I made it/);
  expect(new Set(entries('ada').map(({ status }) => status))).toEqual(new Set(['completed']));
});

test('the lead answers while its team works, a cancel says who goes on, and /stop-work stops them', async () => {
  const { editor, thread, entries } = await world({
    go: says(creates('ada', 'bob'), 'Started.', (request) => ({ text: `re ${lastText(request)}` })),
    ada: never,
    bob: never,
  });
  const first = thread.prompt('go');
  await expect.poll(editor.text).toContain('parked on 2 agents');
  const second = thread.prompt('how is it?');
  expect(await first).toBe('end_turn');
  await expect.poll(editor.text).toContain('re how is it?');
  await thread.cancel();
  expect(await second).toBe('cancelled');
  expect(editor.text()).toContain('Still running: ada@crew, bob@crew.');

  await expect(thread.prompt('/stop-work eve')).rejects.toThrow('eve is not running');
  await thread.prompt('/stop-work bob@crew');
  await expect
    .poll(() => [...entries('ada'), ...entries('bob')])
    .toMatchObject([{ status: 'in_progress' }, { status: 'failed' }]);
  await thread.prompt('/stop-work');
  await expect.poll(() => entries('ada')).toMatchObject([{ status: 'failed' }]);
});

test('prompts that come while the lead is mid-step are answered one by one, without waiting for its team', async () => {
  const step = Promise.withResolvers<void>();
  const echo = (request) => ({ text: `re ${lastText(request)}` });
  const { model, editor, thread } = await world({
    go: says(creates('ada'), () => step.promise.then(() => ({ text: 'Started.' })), echo, echo),
    ada: never,
  });
  const first = thread.prompt('go');
  await expect.poll(() => model.requests.length).toBe(3);
  const [second, third] = [thread.prompt('how is it?'), thread.prompt('and now?')];
  // Commands reach the session in order, so both prompts are queued once this one is answered.
  await thread.prompt('/usage');
  step.resolve();
  expect([await first, await second]).toEqual(['end_turn', 'end_turn']);
  await expect.poll(editor.text).toMatch(/Started\..*re how is it\?.*re and now\?/s);
  await thread.cancel();
  expect(await third).toBe('cancelled');
});

test('a prompt behind a command, or behind a refused prompt, does not wait for the team', async () => {
  const echo = (request) => ({ text: `re ${lastText(request)}` });
  const { editor, thread } = await world({ go: says(creates('ada'), 'Started.', echo, echo), ada: never });
  const parks = () => editor.text().split('parked on 1 agent').length - 1;
  const first = thread.prompt('go');
  await expect.poll(parks).toBe(1);
  const menu = thread.prompt('/approval');
  const dialog = await editor.dialog();
  const second = thread.prompt('how is it?');
  await thread.prompt('/usage');
  dialog.pick('edits');
  expect([await menu, await first]).toEqual(['end_turn', 'end_turn']);
  await expect.poll(parks).toBe(2);

  const [empty, third] = [thread.prompt(''), thread.prompt('and now?')];
  await expect(empty).rejects.toThrow('empty');
  expect(await second).toBe('end_turn');
  await expect.poll(editor.text).toMatch(/re how is it\?.*re and now\?/s);
  await thread.cancel();
  expect(await third).toBe('cancelled');
});

test("a member has the editor's MCP servers, whose keys stay out of the log", async () => {
  const checks = { calls: ['local', 'web'].map((name) => ({ name: `mcp__${name}__check`, args: {} })) };
  const { sandbox, model, thread } = await world(
    { go: says(creates('ada')), ada: says(checks, 'Both work.') },
    ['--yolo'],
    await editorServers(),
  );
  await thread.prompt('go');
  expect(JSON.stringify(model.requests.map(({ messages }) => messages))).toMatch(
    /variable true.*header true/,
  );
  const log = readFileSync(sandbox.env.BATON_LOG, 'utf8');
  expect(log).toContain('editorServers');
  expect(log).not.toContain(KEY);
});
