import { expect, test } from 'vitest';
import { call, occurrences } from '../../support/script.ts';
import { never } from '../family.ts';
import { creates, crew, offered, sends, says } from './crew.ts';

test('the lead parks, gets a report once, and wakes the idle member with mail', async () => {
  const { start, heardBy, requestsOf } = await crew({
    go: says(creates('a'), 'Waiting.', sends('a', 'Now count the pears.')),
    a: says(sends('lead', 'six apples </mail>'), 'Done.', sends('lead', 'two pears')),
  });
  const lead = await start();
  await lead.settled();
  expect(lead.all('status').map(({ status }) => status.detail)).toContain('parked on 1 agent');
  expect(['six apples &lt;/mail>', 'two pears'].map((text) => occurrences(heardBy('go'), text))).toEqual([
    1, 1,
  ]);
  expect(heardBy('a')).not.toMatch(/Reminder|restarted/);
  expect(heardBy('a')).toContain('"reports_to_leader":true');
  expect(lead.all('run-end')).toHaveLength(1);
  // How many there are depends on whether the lead's mail overtakes the member's "Done.", which is forwarded.
  expect(new Set(lead.team().mail.map(({ state }) => state))).toEqual(new Set(['delivered']));

  const teamTools = (request) => offered(request).filter((name) => name.startsWith('team_'));
  expect(requestsOf('go')[1].raw.tools).toEqual(requestsOf('go')[0].raw.tools);
  expect(teamTools(requestsOf('go')[1])).toHaveLength(13);
  expect(offered(requestsOf('a')[0]).filter((name) => /team_(create|delete)|ask_user/.test(name))).toEqual(
    [],
  );
});

test('mail that is pulled is not injected, and a peek leaves it unread', async () => {
  const mailed = Promise.withResolvers<object>();
  const { start, requestsOf } = await crew({
    go: says(creates('a'), async () => {
      await expect.poll(() => requestsOf('a')).toHaveLength(1);
      return { calls: ['first', 'second'].flatMap((body) => sends('a', body).calls) };
    }),
    a: says(() => mailed.promise, sends('lead', 'read')),
  });
  const lead = await start();
  await expect.poll(() => lead.team()?.members[0].unread).toBe(2);
  const reads = [{ mark_read: false }, {}, {}].flatMap((args) => call('team_read_messages', args).calls);
  mailed.resolve({ calls: reads });
  await lead.settled();
  const [peeked, pulled, left, ...injected] = requestsOf('a')[1]
    .messages.slice(2)
    .map(({ text }) => text);
  expect(pulled).toMatch(/first[^]*second/);
  expect([peeked, left, injected]).toEqual([pulled, 'No unread mail.', []]);
  expect(lead.team().members[0].unread).toBe(0);
});

test('mail to an unknown or stopped member fails and revives nobody', async () => {
  const { start, requestsOf } = await crew({
    go: says(creates('a'), 'Waiting.', {
      calls: ['a', 'zed', 'lead', '*'].flatMap((to) => sends(to, 'hi').calls),
    }),
    a: never,
  });
  const lead = await start();
  await expect.poll(() => requestsOf('a')).toHaveLength(1);
  lead.send({ type: 'stop-work', id: 'a@crew' });
  await lead.settled();
  expect(
    lead
      .results()
      .slice(1)
      .map(({ output }) => output),
  ).toEqual([
    expect.stringContaining('a is no longer running (stopped by the user)'),
    expect.stringContaining('The roster: lead, a.'),
    expect.stringContaining('You are lead'),
    expect.stringContaining('No other member is running'),
  ]);
  expect(requestsOf('a')).toHaveLength(1);
});

test('a broadcast reaches everyone or nobody', async () => {
  const big = 'x'.repeat(32_000);
  const { start, requestsOf } = await crew({
    go: says(creates('a', 'b'), async () => {
      await expect.poll(() => requestsOf('b')).toHaveLength(1);
      return {
        calls: [...Array(8).fill(sends('b', big)), sends('*', big), sends('a', big + big)].flatMap(
          ({ calls }) => calls,
        ),
      };
    }),
    a: never,
    b: never,
  });
  const lead = await start();
  await expect.poll(() => lead.results()).toHaveLength(11);
  expect(lead.results()[9].output).toContain('The inbox of b is full');
  expect(lead.results()[10].output).toContain('over 32768 bytes');
  await expect.poll(() => lead.team().members.map(({ unread }) => unread)).toEqual([0, 8]);
});

test('turning team mode off removes its tools', async () => {
  const { start, requestsOf } = await crew({ go: says('Hello.') }, '{ enabled: false }');
  await (await start()).settled();
  expect(offered(requestsOf('go')[0]).join()).not.toContain('team_');
});

test('mail from ten senders at once survives a restart before delivery, in order for each', async () => {
  const names = [...'abcdefghij'];
  const letters = (name) => [1, 2, 3].map((count) => `letter ${name}${count}`);
  const writes = (name) => async () => {
    await expect.poll(() => requestsOf('go')).toHaveLength(2);
    return { calls: letters(name).flatMap((body) => sends('lead', body).calls) };
  };
  const members = Object.fromEntries(names.map((name) => [name, says(writes(name))]));
  const { start, heardBy, requestsOf } = await crew(
    { go: says(creates(...names), never), ...members },
    '{ max_members: 11 }',
  );
  const first = await start();
  await first.membersAre(Object.fromEntries(names.map((name) => [name, 'idle'])));
  await first.close();
  await (await start({ continue: true }, 'and now?')).settled();
  for (const name of names)
    expect(heardBy('go').match(new RegExp(`letter ${name}\\d`, 'g'))).toEqual(letters(name));
});
