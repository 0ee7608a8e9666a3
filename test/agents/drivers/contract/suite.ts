import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { UsageLimitError, UserError } from '../../../../src/system/errors.ts';
import { createRig, findProgram, REAL, type Subject } from './rig.ts';
import {
  ANSWER,
  answers,
  countsFollowUps,
  failsWith,
  FOLLOW_UP,
  isSpent,
  makesCalls,
  ramblesUntilFollowUp,
  recalls,
  SLOW,
} from './scripts.ts';

/**
 * What every driver must do. Each test also ends by checking that no process is left.
 * `REAL_AGENTS=record npx vitest run FILE` makes the recordings for a new agent. `more` adds tests of its own.
 */
export function driverContract(subject: Subject, more?: () => void) {
  describe.skipIf(REAL && !findProgram(subject.command))(`the ${subject.command} driver`, () => {
    conversation(subject);
    permissions(subject);
    failures(subject);
    more?.();
  });
}

function conversation(subject: Subject) {
  it('streams an answer, and names its session', async () => {
    const { connect, heard } = await createRig(subject, 'answer', answers);
    await (await connect()).ask('Explain the total.');
    expect(heard.text).toBe(ANSWER);
    expect(heard.deltas.length).toBeGreaterThan(1);
    expect(heard.taken).toEqual(['Explain the total.']);
    expect(heard.session).not.toBe('');
  });

  it('gives a tool call a title and a result', async () => {
    const script = makesCalls(() => [subject.shell('echo $((6 * 7))')]);
    const { connect, heard } = await createRig(subject, 'call', script);
    await (await connect({ approval: 'auto' })).ask('Multiply.');
    expect(heard.calls).toHaveLength(1);
    expect(heard.results).toMatchObject([{ callId: heard.calls[0].id, status: 'ok' }]);
    expect(heard.results[0].title ?? heard.calls[0].title).toBe('echo $((6 * 7))');
    expect(heard.text).toContain('Done.');
  });

  it('delivers a follow-up once, during the turn if it can and else after it', async () => {
    const { connect, heard } = await createRig(subject, 'follow-up', countsFollowUps);
    const { connection, ask } = await connect();
    const turn = ask('Take your time.');
    await expect.poll(() => heard.text).toContain(SLOW);
    const steered = await connection.steer?.(FOLLOW_UP);
    await turn;
    if (connection.steer) expect(steered).toBe(true);
    else await ask(FOLLOW_UP);
    expect(heard.text.match(/Follow-ups: \d+/g)).toEqual(['Follow-ups: 1']);
    expect(await connection.steer?.('Too late.')).toBeFalsy();
  });

  it('stops when interrupted, and takes another turn', async () => {
    const { connect, heard } = await createRig(subject, 'interrupt', ramblesUntilFollowUp);
    const { ask } = await connect();
    const interrupt = new AbortController();
    const turn = ask('Take your time.', interrupt.signal);
    await expect.poll(() => heard.text).toContain(SLOW);
    interrupt.abort(new Error('Enough.'));
    await expect(turn).rejects.toBe(interrupt.signal.reason);
    await ask(FOLLOW_UP);
    expect(heard.text).toMatch(/Back again\.$/);
  });

  it('resumes a session with its history, without showing it again', async () => {
    const { connect, heard } = await createRig(subject, 'resume', recalls);
    const first = await connect();
    await first.ask('Remember the walrus.');
    await first.connection.close();
    heard.text = '';
    await (await connect({ resume: heard.session })).ask('And another walrus.');
    expect(heard.text).toBe('Walruses: 2.');
  });
}

function permissions(subject: Subject) {
  async function attempt(recording: string, { allow = true, readOnly = false, shell = false }) {
    const script = makesCalls(() => [
      ...(shell ? [subject.shell('touch note.txt')] : []),
      ...(shell && !readOnly ? [] : [subject.write(path, 'hello\n')]),
    ]);
    const { connect, heard, sandbox } = await createRig(subject, recording, script);
    const path = join(sandbox.workspace, 'note.txt');
    heard.allow = allow;
    await (await connect({ readOnly, approval: readOnly ? 'auto' : 'prompt' })).ask('Leave a note.');
    // A recording writes no files.
    if (REAL) expect(existsSync(path)).toBe(allow && !readOnly);
    return { ...heard, path, statuses: heard.results.map(({ status }) => status) };
  }

  it.runIf(subject.asks)('asks before writing, and writes when allowed', async () => {
    const { questions, statuses, path } = await attempt('allowed', {});
    expect(questions).toMatchObject([{ access: { effect: 'write', paths: [path] } }]);
    expect(questions[0].diff).toContain('+hello');
    expect(statuses).toEqual(['ok']);
  });

  it.runIf(subject.asks)('asks before a command, and does not run it when refused', async () => {
    const { questions, statuses } = await attempt('refused', { allow: false, shell: true });
    expect(questions).toMatchObject([
      { call: { name: 'bash' }, access: { effect: 'execute', command: 'touch note.txt' } },
    ]);
    expect(statuses).toEqual(['denied']);
  });

  it('cannot write when read-only, even if baton would allow it', async () => {
    const attempted = attempt('read-only', { readOnly: true, shell: true });
    if (subject.refusesReadOnly) await expect(attempted).rejects.toThrow('cannot keep');
    else expect((await attempted).statuses).not.toContain('ok');
  });
}

function failures(subject: Subject) {
  const failureOf = async (work: Promise<unknown>) => {
    const error = await work.then(
      () => undefined,
      (thrown) => thrown,
    );
    expect(error).toBeInstanceOf(UserError);
    return error.message;
  };

  function controlTime() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
  }

  it('fails the turn with what the API said', async () => {
    const { connect } = await createRig(subject, 'api-error', failsWith(400, 'The moon is in the way.'));
    const { ask } = await connect();
    expect(await failureOf(ask('Hello.'))).toContain('The moon is in the way.');
  });

  it('fails the turn at a usage limit, which is no answer', async () => {
    const { connect, heard } = await createRig(subject, 'usage-limit', isSpent);
    const { ask } = await connect();
    await expect(ask('Hello.')).rejects.toBeInstanceOf(UsageLimitError);
    expect(heard.text).toBe('');
  });

  it('says how to log in when its credentials are refused', async () => {
    const { connect } = await createRig(subject, 'logged-out', failsWith(401, 'Invalid API key.'));
    const message = await failureOf(connect().then(({ ask }) => ask('Hello.')));
    expect(message).toMatch(new RegExp(`\`${subject.command}\\b`));
  });

  it('says so when it is not installed', async () => {
    const { connect } = await createRig(subject, 'answer', answers, { fault: 'mute' });
    expect(await failureOf(connect({ command: 'no-such-agent' }).then(({ ask }) => ask('Hello.')))).toMatch(
      /no-such-agent.*not found/,
    );
  });

  it('reports a crash with the tail of its stderr', async () => {
    const { connect } = await createRig(subject, 'interrupt', answers, { fault: 'crash', faultAt: SLOW });
    const { ask } = await connect();
    expect(await failureOf(ask('Take your time.'))).toMatch(/exited with code 3[^]*out of cheese/);
  });

  it('gives up on a process that never speaks', async () => {
    const { connect } = await createRig(subject, 'answer', answers, { fault: 'mute' });
    controlTime();
    const failure = failureOf(connect().then(({ ask }) => ask('Explain the total.')));
    await expect.poll(() => vi.getTimerCount()).toBeGreaterThan(0);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(await failure).toContain('60 seconds');
  });

  it('warns of a long silence, and ends a process that ignores an interrupt', async () => {
    const { connect, heard } = await createRig(subject, 'interrupt', answers, {
      fault: 'freeze',
      faultAt: SLOW,
    });
    controlTime();
    const interrupt = new AbortController();
    const turn = (await connect()).ask('Take your time.', interrupt.signal).catch((error) => error);
    await expect.poll(() => heard.text).toContain(SLOW);
    await vi.advanceTimersByTimeAsync(180_000);
    expect(heard.warnings.join()).toContain('said nothing for 3 minutes');
    interrupt.abort();
    await vi.advanceTimersByTimeAsync(5000);
    expect(await turn).toBe(interrupt.signal.reason);
    expect(heard.losses.join()).toContain('ignored an interrupt');
  });

  it('skips banners and events that it does not know', async () => {
    const { connect, heard } = await createRig(subject, 'answer', answers, { fault: 'noise' });
    await (await connect()).ask('Explain the total.');
    expect(heard.text).toBe(ANSWER);
  });
}
