import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { releasedHome, SESSIONS, slugOf } from './home.ts';

/** An indexed home in which one of Claude Code's transcripts has since been deleted, and another forgotten. */
async function indexedHome() {
  const { home, run, copyHistories, resume } = await releasedHome();
  const samples = copyHistories();
  const deleted = samples.find(({ phrase }) => phrase === 'stampede');
  const forgotten = samples.find(({ phrase }) => phrase === 'voucher');
  rmSync(join(home, '.claude/projects', slugOf(deleted.workspace), `${deleted.id}.jsonl`));
  const find = async (...args: string[]) => JSON.parse((await run(['find', '--json', ...args])).stdout);
  return { run, find, resume, deleted, forgotten };
}

test('a session whose transcript was deleted is still found and shown after a refresh', async () => {
  const { run, find, deleted } = await indexedHome();
  expect(await find('stampede')).toMatchObject([{ agent: 'claude', id: deleted.id, resumable: false }]);
  const { stdout } = await run(['show', `claude:${deleted.id}`]);
  expect(stdout).toContain(deleted.firstPrompt);
  expect(stdout).toContain('stampede');
});

test('baton’s own sessions are found and shown', async () => {
  const { run, find } = await indexedHome();
  expect(await find('marmalade')).toContainEqual(
    expect.objectContaining({ id: SESSIONS.transcript, title: 'Marmalade total', resumable: true }),
  );
  expect((await run(['show', `baton:${SESSIONS.transcript}`])).stdout).toContain('wrong? 合计 🛒');
});

test('forgotten sessions stay out of the index after a refresh, though their transcripts remain', async () => {
  const { run, find, resume, forgotten } = await indexedHome();
  expect(await run(['index'])).toMatchObject({ exitCode: 0, stderr: '' });
  // This one was never indexed, so the refresh did read the histories.
  expect(await find('floating point')).toContainEqual(expect.objectContaining({ agent: 'codex' }));

  expect((await find('voucher')).map(({ id }) => id)).not.toContain(forgotten.id);
  expect(await find('quokka')).toEqual([]);
  expect((await resume('forgotten')).last('session').items[0].text).toContain('quokka');
});

test('indexed sessions get their usage, except the deleted and the forgotten', async () => {
  const { run, find, deleted } = await indexedHome();
  const { stdout, stderr } = await run(['usage', '--by', 'agent', '--json']);
  expect(stderr).toBe('');
  const { rows } = JSON.parse(stdout);
  // One request in the one sample of Claude Code's that is left.
  expect(rows).toContainEqual(
    expect.objectContaining({ agent: 'claude', inputTokens: 100, outputTokens: 20 }),
  );
  // The release recorded no model with its totals, so they have no price.
  expect(rows[0]).toMatchObject({ agent: 'baton', cost: null });
  expect(await find('stampede')).toMatchObject([{ id: deleted.id, resumable: false }]);
  expect(await find('quokka')).toEqual([]);
});
