import { expect, test } from 'vitest';
import { call, inTurn, lastText } from '../../../support/script.ts';
import { SAMPLE } from '../../../extensions/mcp/sample.ts';
import { library } from '../../../extensions/mcp/library.ts';
import { allText, setUp } from './harness.ts';

const SHOP = `mcp_servers: ${JSON.stringify({ shop: SAMPLE })}`;

function expectOnePrefix(requests) {
  const sent = requests.map(({ raw }) => JSON.stringify([raw.tools, ...raw.messages]).slice(0, -1));
  expect(sent.map((text, at) => text.startsWith(sent[at - 1] ?? ''))).not.toContain(false);
}

test.each([
  [63_999, false],
  [64_000, true],
])('with a window of %i, whether job tools are there before the first job', async (window, fixed) => {
  const { session, steps } = await setUp({
    config: `context_window: ${window}`,
    answer: inTurn(call('bash', { command: 'sleep 60', service: true }), 'done'),
  });
  await session.turn('go');
  expect(steps().map(({ tools }) => tools.includes('job_output'))).toEqual([fixed, true]);
});

test('a tool that cannot apply yet says why', async () => {
  const { session, steps } = await setUp({
    answer: inTurn(
      call('job_list'),
      call('agent_wait', { handle: 'a' }),
      call('team_delete'),
      call('goal_done', { summary: 'x' }),
      'done',
    ),
  });
  await session.turn('go');
  expect(steps().slice(1).map(lastText)).toEqual(
    ['no jobs', 'none yet', 'team_create starts one', 'no goal'].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expectOnePrefix(steps());
});

test('a late tool is announced once and can be called, and joins the list at a compaction', async () => {
  const { session, steps, open } = await setUp({
    config: SHOP,
    answer: inTurn(
      call('mcp__shop__grow'),
      'grown',
      call('call_tool', { name: 'mcp__shop__grown', arguments: '{}' }),
      call('mcp__shop__grown'),
      'done',
      'compacted',
      call('mcp__shop__grown'),
      'done',
    ),
  });
  await session.turn('grow');
  await expect
    .poll(() => (session.slash('mcp'), JSON.stringify(session.events)), { interval: 200 })
    .toContain('12 tools');
  await session.turn('use it');
  expect(allText(steps()[4]).match(/"name":"mcp__shop__grown"/g)).toHaveLength(1);
  expect(steps().slice(3).map(lastText)).toEqual(['new', 'new']);
  expectOnePrefix(steps());

  session.slash('compact');
  await session.compacted();
  await session.turn('go on');
  expect(steps()[5].tools).toContain('mcp__shop__grown');

  // The new process of the server lacks the tool.
  await session.close();
  await (await open({ continue: true })).turn('again');
  expect(lastText(steps()[7])).toContain('not available now');
  expectOnePrefix(steps().slice(5));
});

test('a server that crashes leaves the list as it was', async () => {
  const { session, steps } = await setUp({
    config: SHOP,
    answer: inTurn(call('mcp__shop__crash'), call('mcp__shop__pid'), 'done'),
  });
  await session.turn('go');
  expect(lastText(steps()[2])).toMatch(/^\d+$/);
  expectOnePrefix(steps());
});

test('a deny rule holds for a call through call_tool', async () => {
  const { session, steps } = await setUp({
    config: `${SHOP}\npermissions: {deny: [mcp__shop__pid]}`,
    answer: inTurn(
      call('call_tool', { name: 'mcp__shop__pid' }),
      call('call_tool', { name: 'nope' }),
      'done',
    ),
  });
  await session.turn('go');
  expect(lastText(steps()[1])).toContain('forbids');
  expect(lastText(steps()[2])).toContain('no tool named "nope"');
});

test.each([32_000, 200_000])(
  'with a window of %i, a bulky server is reached through a search',
  async (window) => {
    const { session, steps } = await setUp({
      config: `${library(40)}context_window: ${window}\npermissions: {deny: [mcp__lib__shelf_3]}`,
      answer: inTurn(
        call('tool_search', { query: 'list an atlas' }),
        call('call_tool', { name: 'mcp__lib__shelf_7' }),
        call('call_tool', { name: 'mcp__lib__shelf_3' }),
        call('tool_search', { query: 'zebra' }),
        'done',
      ),
    });
    await session.turn('go');
    expect(steps()[0].tools.filter((name) => name.startsWith('mcp__'))).toEqual([]);
    expect(steps().slice(1).map(lastText)).toEqual([
      expect.stringMatching(/^\{"name":"mcp__lib__shelf_7"/),
      'shelf 7',
      expect.stringContaining('forbids'),
      expect.stringMatching(/No tool matches[^]*shelf_39/),
    ]);
    expect(session.items().flatMap((item) => (item.type === 'tool' ? item.title : []))[0]).toMatch(
      /^list an atlas · \d tools/,
    );
    expect(session.items()).toContainEqual(
      expect.objectContaining({ type: 'tool', name: 'mcp__lib__shelf_7' }),
    );
    expectOnePrefix(steps());
  },
);

test('a server that grows past its share is searched, and the prefix stays', async () => {
  const { session, steps } = await setUp({
    config: library(),
    answer: inTurn(
      call('mcp__lib__grow'),
      'grown',
      call('call_tool', { name: 'tool_search', arguments: { query: 'mcp__lib__shelf_39' } }),
      'done',
    ),
  });
  await session.turn('grow');
  await expect
    .poll(() => (session.slash('mcp'), JSON.stringify(session.events)), { interval: 200 })
    .toContain('43 tools');
  await session.turn('use it');
  expect(allText(steps()[2])).toContain('"name":"tool_search"');
  expect(allText(steps()[2])).not.toContain('Details.');
  expect(lastText(steps()[3])).toMatch(/^\{"name":"mcp__lib__shelf_39".*\}$/);
  expectOnePrefix(steps());
});
