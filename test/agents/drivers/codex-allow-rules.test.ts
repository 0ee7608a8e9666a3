import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allowRulesWarning } from '../../../src/agents/drivers/codex/allow-rules.ts';
import { createSandbox } from '../../support/sandbox.ts';

test.each([
  ['prefix_rule(pattern=["touch"], decision="allow")', true],
  ['prefix_rule(pattern=["touch"])', true],
  ['prefix_rule(\n  pattern = ["rm"],\n  decision = "forbidden",\n)', false],
  ['# prefix_rule(pattern=["touch"])', false],
])('warns only of Codex rules that allow: %j', async (rules, warns) => {
  const { home, workspace, write } = createSandbox();
  write(join(home, '.codex/rules/default.rules'), rules);
  expect(Boolean(await allowRulesWarning({ env: { HOME: home }, workspace }))).toBe(warns);
});
