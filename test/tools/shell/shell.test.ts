import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { shellFeature } from '../../../src/tools/shell/feature.ts';
import { createHost } from '../../support/host.ts';
import { createWorkspace, isRunning, toolsOf } from '../../support/tools.ts';

const UNTIL_RELEASED = 'until [ -e released ]; do sleep 0.02; done';

function setUp() {
  const workspace = createWorkspace();
  const host = createHost(workspace);
  const feature = shellFeature(host, { PATH: process.env.PATH, HOME: workspace });
  onTestFinished(() => feature.close!());
  const tools = toolsOf(feature, workspace);
  const bash = (command: string, args = {}, context = {}) =>
    tools.call('bash', { command, ...args }, context);
  const release = () => writeFileSync(join(workspace, 'released'), '');
  return { ...tools, bash, release, host, feature, workspace };
}

describe('bash', () => {
  it('returns both streams in order, and the exit code', async () => {
    const result = await setUp().bash('echo a; echo b >/dev/stderr; [[ -d . ]] && echo c; exit 3');
    expect(result).toMatchObject({ status: 'error', output: 'a\nb\nc\n[exit 3]', metadata: { exitCode: 3 } });
    expect(result.title).toMatch(/ · exit 3$/);
  });

  it('gives a bare cat the end of input', async () => {
    expect(await setUp().bash('cat')).toMatchObject({ status: 'ok', title: 'cat', output: '(no output)' });
  });

  it('returns while something it started runs on, and ends that with the session', async () => {
    const { bash, feature } = setUp();
    const pid = Number((await bash('sleep 300 & echo $!')).output);
    expect(isRunning(pid)).toBe(true);
    await feature.close!();
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  it('keeps the ends of 200 MB of output, with no escape codes', async () => {
    const flood = `echo first; yes $'\\e[2J${'x'.repeat(70)}' | head -c 200000000; printf '\\n1%%\\r99%%\\r\\nlast'`;
    const { output } = await setUp().bash(flood);
    expect(output).toMatch(/^first\nx.*\[… 1999\d{5} characters left out …\].*\n99%\nlast$/s);
    expect(output).not.toContain('\x1b');
  });

  it('stops at the timeout', async () => {
    const result = await setUp().bash('sleep 300', { timeout: 0.1 });
    expect(result).toMatchObject({ status: 'error', title: 'sleep 300 · timed out after 0.1s' });
  });

  it('shows a live tail, and keeps it when interrupted', async () => {
    const interrupt = new AbortController();
    const context = { signal: interrupt.signal, progress: () => interrupt.abort() };
    const { output } = await setUp().bash('echo $$; sleep 300', {}, context);
    expect(output).toMatch(/^\d+\n\[Interrupted by the user\.\]$/);
    await expect.poll(() => isRunning(parseInt(output))).toBe(false);
  });

  it('explains a timeout in milliseconds and a workspace that has gone', async () => {
    const { bash, workspace } = setUp();
    expect(() => bash('true', { timeout: 120_000 })).toThrow('is in seconds');
    rmSync(workspace, { recursive: true });
    expect((await bash('true')).output).toContain('no longer exists');
  });
});

describe('jobs', () => {
  it('are read piece by piece, and post one notice that reading the ending consumes', async () => {
    const { bash, call, release, host, feature } = setUp();
    expect(feature.tools!()).toHaveLength(1);
    await bash(`echo one; ${UNTIL_RELEASED}; echo two; exit 2`, { background: true });
    await expect.poll(() => host.work.list()[0].activity).toBe('one');
    expect(await call('job_output', { job_id: 'job-1' })).toMatchObject({
      output: 'one\n[job-1: running; next offset 4]',
      consumes: undefined,
    });

    release();
    await expect
      .poll(() => host.posted)
      .toMatchObject([{ id: 'job-1:end', text: expect.stringContaining('two') }]);
    expect(host.work.list()).toMatchObject([{ kind: 'job', state: 'failed', activity: 'exit 2' }]);
    expect(await call('job_output', { job_id: 'job-1' })).toMatchObject({
      output: 'two\n[job-1: exit 2; next offset 8]',
      consumes: ['job-1:end'],
    });
    expect((await call('job_output', { job_id: 'job-1', offset: 0 })).output).toContain('one\ntwo');
  });

  it('take over a foreground command, which an interrupt then spares', async () => {
    const { bash, release, host } = setUp();
    const interrupt = new AbortController();
    const context = { signal: interrupt.signal, backgrounded: Promise.resolve() };
    expect((await bash(UNTIL_RELEASED, { timeout: 0.01 }, context)).title).toContain('continues as job-1');
    interrupt.abort();
    release();
    await expect.poll(() => host.work.list()[0].state).toBe('done');
  });

  it('tell the model of a stop only when the user made it', async () => {
    const { bash, call, host } = setUp();
    await bash('sleep 300', { service: true });
    await bash('sleep 301', { background: true });
    await call('job_kill', { job_id: 'job-1' });
    await host.controls.get('job-2')!.stop();
    expect(host.posted.map(({ title }) => title)).toEqual(['job-2 sleep 301 · stopped by the user']);
    expect((await call('job_list')).output).toContain('job-1 (service, stopped): sleep 300');
  });

  it('are numbered on from before a restart', async () => {
    const { bash, call, host } = setUp();
    host.work.begin({ id: 'job-7', kind: 'job', title: 'make' });
    host.work.end('job-7', { state: 'stopped', activity: 'cut off' });
    expect((await bash('true', { background: true })).metadata).toEqual({ jobId: 'job-8' });
    expect((await call('job_output', { job_id: 'job-7' })).output).toContain('cut off');
    expect((await call('job_kill', { job_id: 'job-9' })).output).toContain('There is no job job-9');
  });

  it('report their ending once it can be stored', async () => {
    const { bash, host } = setUp();
    vi.spyOn(host.work, 'end').mockImplementationOnce(() => {
      throw new Error('disk full');
    });
    await bash('true', { background: true });
    await expect.poll(() => host.posted).toHaveLength(1);
  });

  it('stay on record as running when the session closes, so that a restart can tell', async () => {
    const { bash, host, feature } = setUp();
    await bash('echo $$; sleep 300', { background: true });
    await expect.poll(() => host.controls.get('job-1')!.view().text).toMatch(/^\d+$/);
    await feature.close!();
    await expect.poll(() => isRunning(Number(host.controls.get('job-1')!.view().text))).toBe(false);
    expect([host.work.list()[0].state, host.posted]).toEqual(['running', []]);
  });
});
