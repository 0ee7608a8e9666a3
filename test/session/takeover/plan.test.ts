import { expect, test } from 'vitest';
import { planSessionTakeover } from '../../../src/session/takeover/plan.ts';

const session = (agent, id, resumable = true) => ({
  agent,
  id,
  resumable,
  workspace: '/shop',
  title: 'Cart',
  updatedAt: 0,
});
const indexed = [
  session('claude', 'abc'),
  session('claude', 'abcd'),
  session('claude', 'gone', false),
  session('codex', 'abc1'),
  session('codex', '--yolo'),
  ...['baton', 'opencode', 'hermes', 'gemini', 'pi', 'crush', 'aider', 'cursor', 'goose'].map((agent) =>
    session(agent, 'abc'),
  ),
  session('cursor', 'ide-1'),
];
const plan = (agent, id, rest = {}) => planSessionTakeover({ agent, id, ...rest }, indexed, '/here');

test.each([
  [' Claude ', '--resume abc'],
  ['codex', 'resume abc1'],
  ['opencode', '--session abc'],
  ['hermes', '--resume abc'],
  ['gemini', '--resume abc'],
  ['pi', '--session abc'],
  ['baton', '--resume abc'],
  ['crush', '--session abc'],
  ['cursor', '--resume abc'],
  ['goose', 'session --resume --session-id abc'],
])('%s resumes with %s in the indexed workspace', (agent, args) => {
  expect(plan(agent, ' abc ')).toMatchObject({
    type: 'in_app',
    mode: 'resume',
    args: args.split(' '),
    cwd: '/shop',
  });
});

test.each([
  ['vim', 'abc', {}, { type: 'unknown-agent' }],
  ['claude', 'abc', { with: 'vim' }, { type: 'unknown-agent' }],
  ['claude', 'x', { workspace: '/x' }, { type: 'not-found' }],
  ['claude', '', {}, { type: 'not-found' }],
  ['claude', 'gone', {}, { type: 'not-resumable' }],
  ['codex', '--yolo', {}, { type: 'not-resumable' }],
  ['codex', 'a', { workspace: 'sub', where: 'terminal' }, { type: 'terminal', cwd: '/here/sub' }],
  ['claude', 'abc', { with: 'claude' }, { mode: 'resume' }],
  ['claude', 'abc', { with: 'Codex' }, { mode: 'hand-off', agent: 'codex' }],
  ['claude', 'gone', { with: 'claude' }, { mode: 'hand-off' }],
  ['codex', 'abc', { fork: true }, { mode: 'fork', args: ['fork', 'abc1'] }],
  ['gemini', 'abc', { fork: true }, { mode: 'hand-off', agent: 'gemini' }],
  ['gemini', 'abc', { workspace: '/x' }, { mode: 'hand-off', cwd: '/x' }],
  ['aider', 'abc', {}, { mode: 'hand-off', agent: 'aider' }],
  ['cursor', 'ide-1', {}, { type: 'not-resumable' }],
  ['cursor', 'ide-1', { with: 'goose' }, { mode: 'hand-off' }],
  ['claude', 'abc', { with: 'crush' }, { type: 'not-resumable' }],
  ['crush', 'abc', { workspace: '/x' }, { message: expect.stringContaining('in another folder') }],
])('%s:%s with %j is %j', (agent, id, rest, expected) => {
  expect(plan(agent, id, rest)).toMatchObject(expected);
});

test('an id that fits several sessions lists them', () => {
  expect(() => plan('claude', 'ab')).toThrow('claude:abcd');
});
