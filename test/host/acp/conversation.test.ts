import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { liveHosts } from '../../support/hosts.ts';
import { PNG } from '../../support/images.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, inTurn, lastText } from '../../support/script.ts';
import { usageLimit } from '../../support/usage-limit.ts';
import { openEditor } from './editor.ts';

async function world(script, args: string[] = [], capabilities = {}) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(script);
  const editor = await openEditor(sandbox, args, capabilities);
  return { sandbox, model, editor, thread: await editor.start() };
}

/** Echoes, and holds back its answer to "slow" until `finish`. */
function echo() {
  const slow = Promise.withResolvers<void>();
  const script = async (request) => {
    if (lastText(request) === 'slow') await slow.promise;
    return lastText(request) === 'break'
      ? { status: 400, text: 'It broke' }
      : { text: `re ${lastText(request)}` };
  };
  return { script, finish: slow.resolve };
}

test('a turn streams thoughts, text, a plan and an approved edit with its place and diff', async () => {
  const { sandbox, editor, thread } = await world(
    inTurn(
      { reasoning: 'Look first.', text: 'Reading.', ...call('read', { path: 'a.txt' }) },
      call('todo_write', { todos: [{ text: 'Edit it', status: 'completed' }] }),
      call('edit', { path: 'a.txt', old_text: 'two', new_text: '2' }),
      'It is done, and this answer comes in several pieces.',
    ),
  );
  const path = sandbox.write('a.txt', 'one\ntwo\n');
  const ended = thread.prompt('change it');
  const dialog = await editor.dialog();
  const diff = { type: 'diff', path, oldText: 'one\ntwo\n', newText: 'one\n2\n' };
  const { toolCallId } = editor.updates('tool_call').at(-1);
  expect(dialog.toolCall).toMatchObject({ toolCallId, kind: 'edit', locations: [{ path }] });
  expect(dialog.toolCall.content).toContainEqual(diff);
  expect(dialog.options.map(({ optionId, kind }) => `${optionId} ${kind}`)).toEqual([
    'once allow_once',
    'session allow_always',
    'saved allow_always',
    'turn allow_always',
    'no reject_once',
  ]);
  dialog.pick('once');
  expect(await ended).toBe('end_turn');

  expect(sandbox.read('a.txt')).toBe('one\n2\n');
  expect(editor.text('agent_thought_chunk')).toBe('Look first.');
  expect(editor.text()).toBe('Reading.It is done, and this answer comes in several pieces.');
  expect(editor.updates('user_message_chunk')).toEqual([]);
  expect(editor.updates('tool_call').map(({ kind }) => kind)).toEqual(['read', 'think', 'edit']);
  expect(editor.updates('tool_call_update').at(-1)).toMatchObject({
    toolCallId,
    status: 'completed',
    content: expect.arrayContaining([diff]),
  });
  expect(editor.updates('plan')).toMatchObject([{ entries: [{ content: 'Edit it', status: 'completed' }] }]);
  expect(editor.updates('session_info_update')).toMatchObject([{ title: 'change it' }]);
  expect(editor.updates('usage_update').at(-1).used).toBeGreaterThan(0);
  // No update comes before the editor knows the session.
  expect(editor.frames()[1].result.sessionId).toBe(thread.sessionId);
});

test('prompts that arrive during a turn are queued, and each ends after its own answer', async () => {
  const { script, finish } = echo();
  const { editor, thread, model } = await world(script);
  const turns = ['slow', 'second', 'third'].map((text) => thread.prompt(text));
  await expect.poll(() => model.requests.length).toBe(1);
  expect(await thread.prompt('/permissions')).toBe('end_turn');
  finish();
  expect(await Promise.all(turns)).toEqual(['end_turn', 'end_turn', 'end_turn']);
  const order = editor
    .frames()
    .flatMap(({ params, result }) => params?.update?.content?.text ?? result?.stopReason ?? []);
  expect(order.slice(2)).toEqual(
    ['re slow', 'end_turn', 're second', 'end_turn', 're third', 'end_turn'].map((each) =>
      expect.stringContaining(each),
    ),
  );
});

test('cancelling ends the turn and the queue, and nothing cancelled goes out later', async () => {
  const { editor, thread, model } = await world(echo().script);
  const turns = [thread.prompt('slow'), thread.prompt('queued')];
  await expect.poll(() => model.requests.length).toBe(1);
  await thread.cancel();
  const next = thread.prompt('next');
  expect(await Promise.all(turns)).toEqual(['cancelled', 'cancelled']);
  expect(await next).toBe('end_turn');
  expect(editor.text()).toContain('next');
  expect(editor.text()).not.toContain('Held');
  expect(JSON.stringify(model.requests.map(({ messages }) => messages))).not.toContain('queued');

  const [atOnce] = await Promise.all([thread.prompt('slow'), thread.cancel()]);
  expect(atOnce).toBe('cancelled');
});

test('cancelling withdraws a permission request, and the command does not run', async () => {
  const { editor, thread } = await world(inTurn(call('bash', { command: 'touch made' })));
  const ended = thread.prompt('go');
  const dialog = await editor.dialog();
  expect(dialog.toolCall).toMatchObject({ kind: 'execute', title: 'touch made' });
  await thread.cancel();
  expect(await ended).toBe('cancelled');
  await expect.poll(() => dialog.signal.aborted).toBe(true);
  expect(editor.updates('tool_call_update').at(-1).status).toBe('failed');
});

test('a failure is the error of its prompt and of those queued behind it, and the session goes on', async () => {
  const { editor, thread } = await world(echo().script);
  const turns = await Promise.allSettled([thread.prompt('break'), thread.prompt('after')]);
  expect(turns).toMatchObject(Array(2).fill({ reason: { message: expect.stringContaining('It broke') } }));
  expect(editor.text().trim()).toBe('> Not sent: after');
  await expect(thread.prompt(' ')).rejects.toThrow('The message is empty');
  await expect(thread.prompt('x'.repeat(2_000_001))).rejects.toThrow('over 2,000,000 characters');
  expect(await thread.prompt('again')).toBe('end_turn');
  expect(editor.text()).not.toContain('re after');
});

test('a prompt that a hook refuses ends as a refusal, with the reason', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn());
  const hooks = {
    UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo Not today >&2; exit 2' }] }],
  };
  sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), JSON.stringify({ hooks }));
  const editor = await openEditor(sandbox);
  expect(await (await editor.start()).prompt('hello')).toBe('refusal');
  expect(editor.text()).toContain('Not today');
  expect(model.requests).toEqual([]);
});

test('--max-turns has its own stop reason', async () => {
  const { editor, thread } = await world(() => call('glob', { pattern: '*' }), ['--max-turns', '1']);
  expect(await thread.prompt('go')).toBe('max_turn_requests');
  expect(editor.text()).toContain('max-turns');
});

test('a parked run keeps its turn open until the work is done', async () => {
  const command = 'until [ -e go ]; do sleep 0.05; done';
  const { sandbox, editor, thread } = await world(
    inTurn(call('bash', { command, background: true }), 'Started.', 'The job has ended.'),
    ['--yolo'],
  );
  const ended = thread.prompt('run it');
  await expect.poll(editor.text).toContain('parked on 1 job');
  await expect.poll(() => liveHosts(sandbox.env)).toMatchObject([{ state: 'parked' }]);
  expect(editor.frames().filter(({ result }) => result?.stopReason)).toEqual([]);
  sandbox.write('go', '');
  expect(await ended).toBe('end_turn');
  expect(editor.text()).toContain('The job has ended.');
});

test('at a usage limit the editor is asked, and a wait keeps the turn open until it is cancelled', async () => {
  const { editor, thread } = await world((request) => usageLimit(request, Date.now() + 3_600_000));
  const ended = thread.prompt('go');
  (await editor.dialog()).pick('wait');
  (await editor.dialog()).pick('once');
  await expect.poll(editor.text).toContain('Waiting: limited');
  await thread.cancel();
  expect(await ended).toBe('cancelled');
});

test('images, linked files and unsaved text reach the model', async () => {
  const { sandbox, model, thread } = await world(inTurn('Seen.'));
  const uri = pathToFileURL(sandbox.write('my notes.txt', 'saved words')).href;
  await thread.prompt([
    { type: 'text', text: 'Compare' },
    { type: 'resource_link', name: 'notes', uri },
    { type: 'resource', resource: { uri: 'file:///draft.ts#L1:2', text: 'unsaved </attachment> words' } },
    { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') },
  ]);
  const sent = JSON.stringify(model.requests[0]?.raw.messages);
  for (const part of [
    'saved words',
    '/draft.ts (L1:2)',
    'unsaved &lt;/attachment> words',
    PNG.toString('base64'),
  ])
    expect(sent).toContain(part);
  await expect(thread.prompt([{ type: 'image', mimeType: 'image/png', data: 'AAAA' }])).rejects.toThrow(
    'not a PNG',
  );
  await expect(thread.prompt([{ type: 'audio', mimeType: 'audio/wav', data: '' }])).rejects.toThrow('audio');
});

test('modes and slash commands work, and those that need a terminal say so', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(echo().script);
  sandbox.write(join(sandbox.home, '.claude/commands/greet.md'), 'Say hello to $ARGUMENTS');
  const editor = await openEditor(sandbox);
  const thread = await editor.start();
  const { sessionId } = thread;
  expect(thread.modes?.currentModeId).toBe('prompt');
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'edits' });
  await expect(editor.agent.request('session/set_mode', { sessionId, modeId: 'next' })).rejects.toThrow(
    'The modes are',
  );
  expect(editor.text()).toBe('');
  const menu = thread.prompt('/approval');
  (await editor.dialog()).pick('strict');
  expect(await menu).toBe('end_turn');
  expect(editor.updates('current_mode_update').map((each) => each.currentModeId)).toEqual([
    'edits',
    'strict',
  ]);

  const left = thread.prompt('/approval');
  await editor.dialog();
  await thread.cancel();
  expect(await left).toBe('cancelled');

  const names = () =>
    editor
      .updates('available_commands_update')
      .at(-1)
      .availableCommands.map(({ name }) => name);
  await expect.poll(names).toContain('greet');
  expect(names()).not.toContain('new');
  expect(await thread.prompt('/greet Ada')).toBe('end_turn');
  expect(JSON.stringify(model.requests[0]?.messages)).toContain('Say hello to Ada');
  expect(editor.text()).toContain('re ');
  await thread.prompt('/help');
  expect(editor.text()).toContain('`/greet`');
  await expect(thread.prompt('/clear')).rejects.toThrow('only in a terminal');
  await expect(thread.prompt('/nope')).rejects.toThrow('There is no /nope');
});

const ask = call('ask_user', { question: 'Which colour?', choices: ['Red'] });

test('a typed answer is asked for in a form, where the editor has forms', async () => {
  const { editor, thread, model } = await world(inTurn(ask, 'Fine.'), [], { elicitation: { form: {} } });
  const ended = thread.prompt('go');
  const dialog = await editor.dialog();
  dialog.pick(dialog.options[1].optionId);
  (await editor.dialog()).respond({ action: 'accept', content: { text: 'Teal' } });
  await ended;
  expect(lastText(model.requests[1]!)).toBe('The user answered: Teal');
});

test('without forms a question can be skipped, and one that the editor cannot ask is declined', async () => {
  const { editor, thread, model } = await world(
    inTurn(ask, call('bash', { command: 'touch made' }), 'Fine.'),
  );
  const ended = thread.prompt('go');
  const dialog = await editor.dialog();
  expect(dialog.options.map(({ name }) => name)).toEqual(['Red', 'Skip']);
  expect(JSON.stringify(dialog.toolCall)).toContain(`baton attach ${thread.sessionId.slice(0, 8)}`);
  dialog.pick(dialog.options[1].optionId);
  (await editor.dialog()).fail(new Error('no dialogs here'));
  await ended;
  expect(model.requests.slice(1).map(lastText)).toEqual([
    expect.stringContaining('chose not to answer'),
    expect.stringContaining('refused'),
  ]);
  expect(editor.text()).toContain('so it was declined');
});

test('a choice that refuses never has the kind of one that allows', async () => {
  const { sandbox, editor, thread } = await world(
    inTurn(call('ask_user', { question: 'Delete it?', choices: ['No', 'Yes'] }), 'Fine.'),
  );
  sandbox.write('out.md', 'mine');
  const kinds = async (prompt: string) => {
    const ended = thread.prompt(prompt);
    const { options, pick } = await editor.dialog();
    pick(options[0].optionId);
    await ended;
    return options.map(({ name, kind }) => `${name}: ${kind}`);
  };
  expect(await kinds('go')).toEqual(['No: reject_once', 'Yes: allow_once']);
  expect(await kinds('/export out.md')).toEqual(['Keep it: reject_once', 'Replace it: allow_once']);
});

test("a sub-agent's approval names the sub-agent and the command", async () => {
  const { sandbox, editor, thread } = await world(({ messages }) => {
    if (messages.length > 1) return { text: 'Done.' };
    return messages[0].text === 'delegate'
      ? call('agent_spawn', { task: 'make a file' })
      : call('bash', { command: 'touch made' });
  });
  const ended = thread.prompt('delegate');
  const dialog = await editor.dialog();
  expect(dialog.toolCall.title).toMatch(/^\S+: Run this command\?.* touch made$/);
  dialog.pick('once');
  expect(await ended).toBe('end_turn');
  expect(sandbox.read('made')).toBe('');
});
