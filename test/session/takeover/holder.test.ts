import { once } from 'node:events';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { findHolder } from '../../../src/session/takeover/obstacles.ts';
import { lockSession } from '../../../src/store/session-lock.ts';
import { createSandbox } from '../../support/sandbox.ts';

const id = crypto.randomUUID();
const holder = (agent, { env }) => findHolder({ agent, id }, { env, paths: locatePaths(env) });

async function running(sandbox, name, args) {
  const child = execa(sandbox.standIn(name, 'console.log(); process.stdin.resume()'), args, {
    reject: false,
    env: sandbox.env,
  });
  const stop = async () => void (child.kill(), await child);
  onTestFinished(stop);
  await once(child.stdout, 'data');
  return { pid: child.pid, stop };
}

test.each([
  ['baton', `.local/share/baton/locks/${id}`],
  ['codex', `.codex/thread-writer-locks/${id}.lock`],
])('a lock file of %s counts only while it is locked', async (agent, file) => {
  const sandbox = createSandbox();
  const lock = lockSession(`${sandbox.home}/${file}`);
  expect(await holder(agent, sandbox)).toBe(process.pid);
  lock.release();
  expect(await holder(agent, sandbox)).toBeUndefined();
});

test("Claude Code's record outweighs its arguments, and counts only while it lives", async () => {
  const sandbox = createSandbox();
  const { pid, stop } = await running(sandbox, 'claude', ['--resume', id]);
  const announce = (sessionId) =>
    sandbox.write(`${sandbox.home}/.claude/sessions/${pid}.json`, JSON.stringify({ sessionId }));
  announce('another');
  expect(await holder('claude', sandbox)).toBeUndefined();
  announce(id);
  expect(await holder('claude', sandbox)).toBe(pid);
  await stop();
  expect(await holder('claude', sandbox)).toBeUndefined();
});

test('only the agent itself counts among processes that name the id', async () => {
  const sandbox = createSandbox();
  await running(sandbox, 'pager', [id]);
  expect(await holder('pi', sandbox)).toBeUndefined();
  const { pid } = await running(sandbox, 'pi', [`--session=${id}`]);
  expect(await holder('pi', sandbox)).toBe(pid);
});
