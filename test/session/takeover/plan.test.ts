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
];
const plan = (agent, id, workspace) => planSessionTakeover({ agent, id, workspace }, indexed, '/here');

test("plans each agent's own command, in the indexed workspace unless overridden", () => {
  expect(plan(' Claude ', ' abc ').launch).toEqual({
    command: 'claude',
    args: ['--resume', 'abc'],
    cwd: '/shop',
  });
  expect(plan('codex', 'a', 'sub').launch).toEqual({
    command: 'codex',
    args: ['resume', 'abc1'],
    cwd: '/here/sub',
  });
});

test.each([
  ['vim', 'abc', 'unknown-agent'],
  ['claude', 'x', 'not-found'],
  ['claude', '', 'not-found'],
  ['claude', 'ab', 'ambiguous'],
  ['claude', 'gone', 'not-resumable'],
  ['codex', '--yolo', 'not-resumable'],
])('%s:%s is %s', (agent, id, type) => {
  expect(plan(agent, id, '/elsewhere').type).toBe(type);
});
