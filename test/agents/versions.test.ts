import { expect, test } from 'vitest';
import { selfCommand } from '../../src/system/program.ts';
import { call, inTurn } from '../support/script.ts';
import { family, spawns } from './family.ts';

/** A parent whose type `far` runs today's baton, with replacements on the wire to make it another version. */
async function withOtherVersion(scripts, { commands = [], events = [] }) {
  const { start, sandbox, configure } = await family(scripts);
  const through = (replacements) =>
    `while IFS= read -r line; do ${replacements.map(([from, to]) => `a='${from}' b='${to}'; line=\${line/"$a"/$b}; `).join('')}printf '%s\\n' "$line"; done`;
  const baton = `node '${selfCommand().args[0]}' "$@"`;
  sandbox.standIn('baton', `#!/usr/bin/env bash\n${through(commands)} | ${baton} | ${through(events)}`);
  configure('agents/far.md', '---\ndescription: far\nlauncher: [env]\n---');
  const parent = await start();
  const warnings = () => parent.items().flatMap(({ level, text }) => (level === 'warning' ? text : []));
  return { parent, warnings };
}

test('the user is told of a newer child, and once of each event that cannot be read', async () => {
  const { parent, warnings } = await withOtherVersion(
    { go: inTurn(spawns({ task: 'a', agent: 'far' }), 'ok'), a: inTurn('the answer') },
    {
      events: [
        ['"snapshot","version":', '"snapshot","version":99'],
        ['{"type":"inbox"', '{"type":"queue"'],
      ],
    },
  );
  await parent.runsEnded();
  expect(parent.results()[0].output).toContain('the answer');
  expect(warnings().toSorted()).toEqual([
    expect.stringContaining('far#1 sent a "queue" event that this baton cannot read.'),
    expect.stringContaining('far#1 speaks version 99'),
  ]);
});

test('a member that knows neither hello nor delivered still has its mail marked as read', async () => {
  const { parent, warnings } = await withOtherVersion(
    {
      go: inTurn(
        call('team_create', { name: 'crew', members: [{ name: 'ant', agent: 'far', prompt: 'a' }] }),
        call('team_send_message', { to: 'ant', body: 'and this' }),
        ...Array(5).fill('ok'),
      ),
      a: () => ({ text: 'done' }),
    },
    { commands: [['{"type":"hello"', '{"type":"unheard-of"']] },
  );
  await expect
    .poll(() => parent.all('team').at(-1)?.team.mail[0])
    .toMatchObject({ to: 'ant', state: 'delivered' });
  expect(warnings()).toEqual([expect.stringContaining('ant@crew runs an older baton')]);
});
