import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeAgent } from '../engine/vendor/fake-agent.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call } from '../support/script.ts';
import { openSession } from '../support/session.ts';

const write = (path, content) => call('write', { path, content });

async function start(flags = {}) {
  const sandbox = createSandbox();
  const replies = [];
  const model = await sandbox.useModel(() => replies.shift() ?? { text: 'ok' });
  const session = await openSession(sandbox, { yolo: true, ...flags });
  const told = () => session.items().flatMap((item) => (item.type === 'info' ? item.text : []));
  const idle = () => expect.poll(() => session.status().state).toBe('idle');
  const file = (name) => join(sandbox.workspace, name);

  /** Runs a command, and picks the choice with each label in turn. */
  async function slash(name, ...labels) {
    const requestId = crypto.randomUUID();
    let asked = session.all('question').length;
    session.send({ type: 'slash', name, argument: '', requestId });
    for (const label of labels) {
      await expect.poll(() => session.all('question').length).toBeGreaterThan(asked);
      const { id, choices } = session.all('question')[asked++].question;
      const choice = choices.find((each) => each.label.startsWith(label));
      session.send({ type: 'answer', id, answer: { type: 'choice', id: choice.id } });
    }
    const { error } = await session.seen('result', (result) => result.requestId === requestId);
    await idle();
    return error;
  }

  return {
    session,
    told,
    slash,
    file,
    files: () =>
      Object.fromEntries(
        readdirSync(sandbox.workspace).map((name) => [name, readFileSync(file(name), 'utf8')]),
      ),
    lastRequest: () => JSON.stringify(model.requests.at(-1).messages),
    async turn(text, ...calls) {
      const ended = session.all('run-end').length;
      replies.push(...calls);
      session.say(text);
      await session.runsEnded(ended + 1);
      await idle();
    },
  };
}

async function threeTurns() {
  const baton = await start();
  await baton.turn('apples', write('a', '1'));
  await baton.turn('bananas', write('a', '2'), write('b', '2'));
  await baton.turn('cherries', write('a', '3'));
  return baton;
}

test('conversation and files go back, the prompt returns, and undo, redo and rewind go on working', async () => {
  const { session, slash, files, turn, lastRequest } = await threeTurns();
  await slash('rewind', 'bananas', 'Conversation and files');
  expect(files()).toEqual({ a: '1' });
  expect(session.all('draft')).toEqual([{ type: 'draft', text: 'bananas' }]);

  await slash('redo');
  expect(files()).toEqual({ a: '2', b: '2' });
  await slash('undo');
  await turn('dates', write('d', '4'));
  expect(lastRequest()).toMatch(/apples.*dates/);
  expect(lastRequest()).not.toMatch(/bananas|cherries/);

  await slash('rewind', 'apples', 'Conversation and files');
  expect(files()).toEqual({});
  expect(session.all('session').at(-1).items).toEqual([]);
});

test('the branch that was left can be resumed whole, and the files can stay', async () => {
  const { slash, files, turn, lastRequest } = await threeTurns();
  await slash('rewind', 'bananas', 'Conversation only');
  expect(files()).toEqual({ a: '3', b: '2' });
  await turn('dates');
  expect(lastRequest()).toContain('some files keep changes');
  await slash('resume', '(rewound) apples');
  await turn('elderberries');
  expect(lastRequest()).toMatch(/apples.*bananas.*cherries.*elderberries/);
});

test('files alone go back, and the model is told', async () => {
  const { session, slash, files, turn, lastRequest } = await threeTurns();
  await slash('rewind', 'bananas', 'Files only');
  expect(files()).toEqual({ a: '1' });
  expect(session.all('session')).toHaveLength(1);
  await turn('dates');
  expect(lastRequest()).toMatch(/cherries.*The user reverted/);
});

test("the user's own edit is asked about once: Cancel rewinds nothing, and Keep keeps it", async () => {
  const { session, slash, file, files } = await threeTurns();
  writeFileSync(file('a'), 'mine');
  await slash('rewind', 'bananas', 'Conversation and files', 'Cancel');
  expect(files()).toEqual({ a: 'mine', b: '2' });
  expect(session.all('session')).toHaveLength(1);
  await slash('rewind', 'bananas', 'Conversation and files', 'Keep');
  expect(files()).toEqual({ a: 'mine' });
});

test('a file that is kept does not go back part of the way', async () => {
  const { slash, files, turn } = await start();
  await turn('apples', call('bash', { command: 'printf 1 > a' }));
  await turn('bananas', call('read', { path: 'a' }), write('a', '2'));
  await slash('rewind', 'apples', 'Files only', 'Keep');
  expect(files()).toEqual({ a: '2' });
});

test('it goes back past a compaction, and keeps the approval mode', async () => {
  const { session, slash, turn, lastRequest } = await threeTurns();
  await slash('compact');
  expect(session.items().some(({ type }) => type === 'summary')).toBe(true);
  session.slash('approval', 'strict');
  await slash('rewind', 'cherries', 'Conversation only');
  await turn('dates');
  expect(lastRequest()).toMatch(/apples.*bananas.*dates/);
  expect(lastRequest()).not.toContain('cherries');
  expect(session.all('session-info').at(-1).info.approval).toBe('strict');
});

test('the retry can go to another agent, which can be rewound in turn', async () => {
  const agent = fakeAgent();
  const { session, slash, files, turn, told } = await threeTurns();
  await slash('rewind', 'cherries', 'Retry with', 'Fake');
  await turn('dates');
  await slash('rewind', 'dates', 'Rewind the conversation');
  expect(told().at(-1)).toContain('a brief of the turns above');
  await turn('figs');
  expect(agent.terms.at(-1).resume).toBeUndefined();
  expect(agent.turns.at(-1)).toMatch(/apples.*bananas.*figs$/s);
  expect(agent.turns.at(-1)).toContain(`baton show baton:${session.all('session')[1].info.id}`);
  expect(agent.turns.at(-1)).not.toMatch(/cherries|dates/);
  await slash('undo');
  expect(files()).toEqual({ a: '1' });
});

test("a retry with another agent takes along as much as that agent's window allows", async () => {
  const agent = fakeAgent(undefined, { name: 'claude' });
  const { slash, turn } = await start();
  const prompts = Array.from(
    { length: 12 },
    (_, n) => `${'pear '.repeat(800)}rule ${n}. ${'plum '.repeat(800)}end`,
  );
  for (const prompt of [...prompts, 'cherries']) await turn(prompt);
  await slash('rewind', 'cherries', 'Retry with', 'Fake');
  await turn('dates');
  expect(agent.turns.at(-1).match(/rule \d+/g)).toHaveLength(prompts.length);
});

test('an empty session has nothing to rewind', async () => {
  expect(await (await start()).slash('rewind')).toBe('There is nothing to rewind yet.');
});
