import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { inTurn, lastText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

async function requestAfterInit(files: Record<string, string>) {
  const sandbox = createSandbox();
  for (const [path, text] of Object.entries(files)) sandbox.write(path, text);
  const model = await sandbox.useModel(inTurn('done'));
  const session = await openSession(sandbox, { trust: true });
  session.slash('init');
  await session.runsEnded();
  return lastText(model.requests[0]);
}

test('/init asks for a new AGENTS.md', async () => {
  expect(await requestAfterInit({})).toContain('Write an AGENTS.md');
});

test("/init improves one that exists, with other agents' files", async () => {
  const text = await requestAfterInit({ 'AGENTS.md': 'a', 'CLAUDE.md': 'b', '.cursor/rules/c.mdc': 'c' });
  expect(text).toMatch(/Improve the AGENTS\.md.*Read CLAUDE\.md, \.cursor\/rules,/s);
});

test("the user's own /init takes its place", async () => {
  const text = await requestAfterInit({ '.claude/commands/init.md': 'Set up the database.' });
  expect(text).toContain('Set up the database.');
  expect(text).not.toContain('AGENTS.md');
});
