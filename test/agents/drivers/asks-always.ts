import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createRig, REAL, type Subject } from './contract/rig.ts';
import { answers, failsWith, FOLLOW_UP, makesCalls, SLOW } from './contract/scripts.ts';

type ModelCall = ReturnType<Subject['shell']>;

export interface FileCalls {
  read(path: string): ModelCall;
  edit(path: string, before: string, after: string): ModelCall;
}

/** What the agents that put every call to baton have in common, beyond the contract. */
export function asksAlways(subject: Subject, { read, edit }: FileCalls) {
  it('puts reads and edits to baton, titled as its own are', async () => {
    const script = makesCalls(() => [read(path), edit(path, 'two', '2')]);
    const { connect, heard, sandbox } = await createRig(subject, 'edit', script);
    const path: string = sandbox.write(join(sandbox.workspace, 'count.txt'), 'one\ntwo\n');
    await (await connect()).ask('Use a digit.');
    const diff = '@@ -1,2 +1,2 @@\n one\n-two\n+2';
    expect(heard.questions).toMatchObject([
      { call: { name: 'read', title: 'count.txt' }, access: { effect: 'read', paths: [path] } },
      { call: { name: 'edit' }, access: { effect: 'write', paths: [path] }, diff },
    ]);
    expect(heard.results[1]).toMatchObject({ status: 'ok', title: 'count.txt · +1 −1', diff });
  });

  it('withdraws its question when interrupted, and runs nothing', async () => {
    const script = makesCalls(() => [subject.shell('touch note.txt')]);
    const { connect, heard, listener, sandbox } = await createRig(subject, 'withdrawn', script);
    const interrupt = new AbortController();
    listener.approve = (_, withdrawn) =>
      new Promise((resolve) => {
        withdrawn?.addEventListener('abort', () => resolve({ allowed: true }));
        interrupt.abort(new Error('Enough.'));
      });
    await expect((await connect()).ask('Leave a note.', interrupt.signal)).rejects.toThrow('Enough.');
    expect(heard.results).toMatchObject([{ status: 'interrupted' }]);
    expect(heard.losses).toEqual([]);
    if (REAL) expect(existsSync(join(sandbox.workspace, 'note.txt'))).toBe(false);
  });

  it('gives back a follow-up that an interrupt overtook, and does not deliver it later', async () => {
    const { connect, heard } = await createRig(subject, 'overtaken', ({ messages }) => {
      const said = messages.map(({ text }) => text).join();
      if (!said.includes('Go on.')) return { text: SLOW.repeat(400), chunk: SLOW.length, chunkMs: 150 };
      return { text: `Heard it: ${said.includes(FOLLOW_UP)}. Recalls: ${said.includes('your time')}.` };
    });
    const { connection, ask } = await connect();
    const interrupt = new AbortController();
    const turn = ask('Take your time.', interrupt.signal);
    await expect.poll(() => heard.text).toContain(SLOW);
    const steered = connection.steer?.(FOLLOW_UP);
    interrupt.abort(new Error('Enough.'));
    await expect(turn).rejects.toThrow('Enough.');
    expect(await steered).toBe(false);
    await ask('Go on.');
    expect(heard.text).toMatch(/Heard it: false\. Recalls: true\.$/);
    expect(heard.losses).toEqual([]);
  });

  it('stays in the turn through a retry, and counts tokens', async () => {
    const scripts = [
      failsWith(500, 'Overloaded.'),
      failsWith(500, 'Overloaded.'),
      failsWith(500, 'Overloaded.'),
    ];
    const { connect, heard } = await createRig(subject, 'retry', (request) =>
      (scripts.pop() ?? answers)(request),
    );
    await (await connect()).ask('Explain the total.');
    expect(heard.waits.join()).toMatch(/retry 1 of \d/);
    expect(heard.text).toContain('rounded once');
    expect(heard.usage).toContainEqual(expect.objectContaining({ outputTokens: 20 }));
    expect(heard.usage).toContainEqual({ contextWindow: expect.any(Number) });
  });

  it('streams reasoning apart from the answer', async () => {
    const script = () => ({ reasoning: 'Cents first.', text: 'Round once.' });
    const { connect, heard } = await createRig(subject, 'reasoning', script);
    await (await connect()).ask('Explain the total.');
    expect(heard).toMatchObject({ reasoning: 'Cents first.', text: 'Round once.' });
  });

  // A recording holds neither stderr nor an exit.
  it.runIf(process.env.REAL_AGENTS === 'run')('says so when the session to resume is gone', async () => {
    const { connect } = await createRig(subject, 'no-session', answers);
    const resume = '0b1e7a52-6f0c-4d0e-9a55-3c1f2d7e8a90';
    await expect(connect({ resume }).then(({ ask }) => ask('Hello.'))).rejects.toThrow(/No \w+ found/);
  });
}
