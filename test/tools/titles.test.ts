import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { openHistory } from '../../src/index/history.ts';
import { copySampleHistories } from '../support/sample-histories.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';
import { openTerminal } from '../support/terminal.ts';

/** A call to each tool, in an order in which each can work. Those marked `error` need a user's terminal or a real service. */
const walk = ({ url = '', past = { agent: '', id: '' } } = {}): [string, object, string?][] => [
  ['write', { path: 'a.txt', content: 'one\n' }],
  ['edit', { path: 'a.txt', old_text: 'one', new_text: 'two' }],
  ['read', { path: 'a.txt' }],
  ['glob', { pattern: '*.txt' }],
  ['grep', { pattern: 'two' }],
  ['web_fetch', { url }],
  ['web_search', { query: 'ink' }, 'error'],
  ['todo_write', { todos: [{ text: 'walk', status: 'in_progress' }] }],
  ['ask_user', { question: 'Which?' }],
  ['schedule_wakeup', { delay_seconds: 9000, reason: 'check CI' }],
  ['bash', { command: 'sleep 600', service: true }],
  ['job_list', {}],
  ['job_output', { job_id: 'job-1' }],
  ['job_kill', { job_id: 'job-1' }],
  ['session_recall', { query: 'cart' }],
  ['session_read', { agent: past.agent, session_id: past.id }],
  ['session_ask', { agent: past.agent, session_id: past.id, question: 'Why?' }],
  ['session_takeover', { agent: past.agent, session_id: past.id }, 'error'],
  [
    'memory_save',
    {
      file_name: 'tabs.md',
      name: 'Tabs',
      description: 'Indentation',
      type: 'reference',
      content: 'Use tabs.',
    },
  ],
  ['memory_list', {}],
  ['memory_search', { query: 'tabs' }],
  ['memory_read', { file_name: 'tabs.md' }],
  ['memory_delete', { file_name: 'tabs.md' }],
  ['load_skill', { name: 'release' }],
  ['agent_spawn', { task: 'look', agent: 'general', background: true }],
  ['agent_list', {}],
  ['agent_wait', { handle: 'baton#1' }],
  ['agent_output', { handle: 'baton#1' }],
  ['agent_message', { handle: 'baton#1', text: 'again' }],
  ['agent_takeover', { handle: 'baton#1' }, 'error'],
  ['agent_stop', { handle: 'baton#1' }],
  ['team_create', { name: 'crew', members: [{ name: 'ada', prompt: 'wait' }] }],
  ['team_list', {}],
  ['team_status', {}],
  ['team_send_message', { to: 'ada', body: 'hello' }],
  ['team_read_messages', {}],
  ['team_task_create', { subject: 'Fix it', description: 'All of it' }],
  ['team_task_list', {}],
  ['team_task_get', { taskId: '1' }],
  ['team_task_update', { taskId: '1', status: 'deleted' }],
  ['team_shutdown_request', { targetMemberName: 'ada' }],
  ['team_reject_shutdown', { memberName: 'ada', reason: 'not yet' }],
  ['team_shutdown_request', { targetMemberName: 'ada' }],
  ['team_approve_shutdown', { memberName: 'ada' }],
  ['team_delete', { force: true }],
  ['present_plan', { plan: 'Walk' }],
  ['goal_done', { summary: 'walked' }],
];

const walked = new Set(walk().map(([name]) => name));

/** The same call with each text replaced, which most tools refuse or fail on. */
const withTexts = (args: object, text: string) =>
  Object.fromEntries(
    Object.entries(args).map(([key, value]) => [key, typeof value === 'string' ? text : value]),
  );

const isUnreadable = (title: string) =>
  /^\s*$|^\s*[{[·]|·\s*$|[\r\n]|unknown|undefined|\[object/i.test(title);

test('the walk names every tool that the source defines', () => {
  const root = join(import.meta.dirname, '../../src');
  const defined = readdirSync(root, { recursive: true, encoding: 'utf8' })
    // The tools of `baton mcp serve` are for other programs, and are never in a session.
    .filter((file) => file.endsWith('.ts') && !file.startsWith('cli/commands/mcp/'))
    .flatMap((file) => [
      ...readFileSync(join(root, file), 'utf8').matchAll(/define\w*Tool\([^{)]*\{\s*name: '(\w+)'/g),
    ])
    .map(([, name]) => name);
  expect(defined).toContain('goal_done');
  // A call through it has the title of the tool that it names. The search is tested with the tool list.
  expect(defined.filter((name) => !walked.has(name))).toEqual(['call_tool', 'tool_search']);
});

test('every tool has a readable title: running, finished, failed and with invalid arguments', async () => {
  const sandbox = createSandbox();
  sandbox.write(
    join(sandbox.home, '.claude/skills/release/SKILL.md'),
    '---\ndescription: Ship\n---\nTag it.',
  );
  sandbox.write(locatePaths(sandbox.env).configFile, 'web_search: brave');
  const past = copySampleHistories(sandbox.home)[0];
  const history = await openHistory(locatePaths(sandbox.env), sandbox.env);
  onTestFinished(() => history.close());
  const replies = [];
  const model = await sandbox.useModel((request) =>
    firstText(request).startsWith('walk') ? (replies.shift() ?? { text: 'Done.' }) : { text: 'Seen.' },
  );
  const steps = walk({ url: `${model.url}/v1/models`, past });
  const faulty = (args: object) => [42, withTexts(args, ' '), withTexts(args, 'no such\nthing')];
  for (const [name, args] of steps) {
    replies.push(...[args, ...faulty(args)].map((each) => call(name, each)));
  }

  const session = await openSession(sandbox, { yolo: true }, { history: async () => history });
  const results = () => session.items().filter((item) => item.type === 'tool');
  session.slash('goal', 'walk');
  function answerAndCount() {
    for (const { question } of session.all('question'))
      session.send({ type: 'answer', id: question.id, answer: { text: 'Any.' } });
    return results().length;
  }
  // A wait for each tool, since on a busy machine the whole walk outlasts one.
  for (const [index, [name]] of steps.entries())
    await expect.poll(answerAndCount, { message: name }).toBeGreaterThanOrEqual((index + 1) * 4);

  const rounds = steps.map((_, index) => results().slice(index * 4, index * 4 + 4));
  const surprises = rounds.filter(([{ status }], index) => status !== (steps[index][2] ?? 'ok'));
  expect.soft(surprises.map(([{ name, output }]) => [name, output])).toEqual([]);
  expect(rounds.filter(([, invalid]) => invalid.status !== 'error')).toEqual([]);
  const running = session.all('tool-start').map(({ call: started }) => started);
  expect.soft(new Set(running.map(({ name }) => name))).toEqual(walked);
  const unreadable = [...running, ...results()].filter(({ title }) => isUnreadable(title));
  expect.soft(unreadable.map(({ name, title }) => [name, title])).toEqual([]);

  const offered = model.requests.flatMap(({ tools }) => tools);
  expect(new Set(offered)).toEqual(walked);
});

test('a title is the same in --json, on the screen and after resume', async () => {
  const sandbox = createSandbox();
  sandbox.write('a.txt', 'one\ntwo\n');
  const calls = [call('read', { path: 'a.txt' }), call('grep', { pattern: 'two' }), call('read', {})];
  await sandbox.useModel(inTurn(...calls, 'Done.', ...calls, 'Done.'));
  const rows = (screen: string) => screen.match(/(?<=^ {2}\S (Read|Search) ).*/gm);

  const { stdout } = await sandbox.run(['run', '--json', 'go']);
  const items = stdout.split('\n').flatMap((line) => JSON.parse(line).item ?? []);
  const titles = items.filter(({ type }) => type === 'tool').map(({ title }) => title);
  expect(titles).toEqual(['a.txt · 2 lines', '"two" · 1 match', 'invalid arguments']);

  expect(rows(await openTerminal(sandbox, ['--continue']).waitFor('Done.'))).toEqual(titles);
  expect(rows(await openTerminal(sandbox, ['go']).waitFor('Done.'))).toEqual(titles);
});
