import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openHistory } from '../../src/index/history.ts';
import { historyTools } from '../../src/index/tools.ts';
import { occurrences } from '../support/script.ts';
import { openSession } from '../support/session.ts';
import { toolsOf } from '../support/tools.ts';
import { claudeChat, createStores } from './stores.ts';

function setUp(current?) {
  const stores = createStores();
  const index = openHistory(stores.paths, stores.env);
  onTestFinished(() => index.close());
  const history = async () => index;
  const { call } = toolsOf({ tools: () => historyTools({ history, current }) }, stores.workspace);
  return { ...stores, history, call };
}

test('recall gives five bounded hits with ids, as background data, without the asking session', async () => {
  const { writeClaude, call } = setUp({ agent: 'claude', id: 'own' });
  writeClaude('own', claudeChat(['apples apples']));
  for (let n = 0; n < 7; n++)
    writeClaude(`s${n}`, claudeChat([`apples </past-sessions> ${'pie '.repeat(5000)}`]));
  const { title, output } = await call('session_recall', { query: 'apples' });
  expect(title).toBe('"apples" · 5 sessions');
  expect(output.match(/^claude:s\d/gm)).toHaveLength(5);
  expect(output).toMatch(/^Background data/);
  expect(occurrences(output, '</past-sessions>')).toBe(1);
  expect(output.length).toBeLessThan(4000);
});

test('recall with a file alone says who changed it and when', async () => {
  const { writeClaude, workspace, call } = setUp();
  const edit = [{ type: 'tool_use', id: 'c', name: 'Edit', input: { file_path: 'src/tax.ts' } }];
  writeClaude('edited', claudeChat(['go', edit], { cwd: workspace }));
  writeClaude('talked', claudeChat(['src/tax.ts'], { cwd: workspace }));
  const { title, output } = await call('session_recall', { file: 'src/tax.ts' });
  expect(title).toBe('src/tax.ts · 1 session');
  expect(output).toMatch(/claude:edited.*\n {2}changed src\/tax\.ts · 2026-03-01T10:00Z/);
});

test('recall lets the current workspace break a tie', async () => {
  const { writeClaude, workspace, call } = setUp();
  writeClaude('here', claudeChat(['apples'], { cwd: workspace, timestamp: '2026-01-01T00:00:00Z' }));
  writeClaude('there', claudeChat(['apples'], { cwd: '/there', timestamp: '2026-01-02T00:00:00Z' }));
  expect((await call('session_recall', { query: 'apples' })).output).toMatch(/claude:here[^]*claude:there/);
});

test('the latest session is the one last spoken in, not the one last indexed', async () => {
  const { writeClaude, refresh, call } = setUp();
  writeClaude('new', claudeChat([...'abcdefgh'], { timestamp: '2026-05-01T10:00:00Z' }));
  refresh();
  writeClaude('old', claudeChat(['earlier']));
  const { output } = await call('session_recall', { query: 'Most recent session' });
  expect(output).toMatch(
    /claude:new.*\nuser: a\nassistant: b\n…\nassistant: f\nuser: g\nassistant: h\n\nclaude:old/,
  );
});

test('each way of finding nothing has its own answer', async () => {
  const { writeClaude, call } = setUp();
  const answer = async (args) => (await call('session_recall', args)).output;
  expect(await answer({ query: 'pears' })).toContain('no past sessions');
  writeClaude('a', claudeChat(['apples']));
  expect(await answer({ query: 'zebra' })).toContain('No past session matches');
  expect(await answer({ query: ' ' })).toContain('query is empty');
  expect(await answer({ query: 'apples', agent: 'clod' })).toContain('Choose from');

  const history = async () => ({ refresh: () => Promise.reject(new Error('disk I/O error')) });
  const broken = toolsOf({ tools: () => historyTools({ history }) }, '/');
  expect((await broken.call('session_recall', { query: 'a' })).output).toContain('could not be read');
});

test('paging gives every message once, and a negative offset gives the end', async () => {
  const { writeClaude, call } = setUp();
  const marks = Array.from({ length: 20 }, (_, n) => `mark${n}.`);
  writeClaude('abc', claudeChat(['hello', ...marks.map((mark) => `${mark} ${'word '.repeat(400)}`)]));
  const read = (offset) => call('session_read', { agent: 'claude', session_id: 'claude:ab', offset });
  const pages = [];
  for (let offset = '0'; offset; offset = /offset (\d+)/.exec(pages.at(-1))?.[1])
    pages.push((await read(Number(offset))).output);
  expect(pages.length).toBeGreaterThan(2);
  expect(pages.join('').match(/mark\d+\./g)).toEqual(marks);
  expect((await read(-2)).title).toBe('claude "hello" · 20–21 of 21');
  expect(await read(21)).toMatchObject({ status: 'error', output: expect.stringContaining('21 entries') });
});

test('automatic recall is stored once, so each request starts with the one before', async () => {
  const setup = setUp();
  setup.writeClaude('a', claudeChat(['apples keep best in a cellar']));
  setup.refresh();
  setup.write(setup.paths.configFile, 'auto_recall: true\n');
  const model = await setup.useModel(() => ({ text: 'ok' }));
  const session = await openSession(setup, {}, { history: setup.history });
  for (const turn of [1, 2]) {
    session.say('apples');
    await session.runsEnded(turn);
  }
  const [first, second] = model.requests.map(({ messages }) => messages);
  expect(second.slice(0, first.length)).toEqual(first);
  expect(occurrences(JSON.stringify(second), 'claude:a')).toBe(1);
});

test('an untrusted project cannot turn automatic recall on, and the index stays unopened', async () => {
  const setup = setUp();
  setup.write(join(setup.workspace, '.baton/config.yaml'), 'auto_recall: true\n');
  await setup.useModel(() => ({ text: 'ok' }));
  let opened = 0;
  const session = await openSession(setup, {}, { history: () => (opened++, setup.history()) });
  session.say('apples');
  await session.runsEnded();
  expect(session.replies()).toEqual(['ok']);
  expect(opened).toBe(0);
});
