import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { permits, within } from '../../src/agents/role.ts';
import { selfCommand } from '../../src/system/program.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import { family, spawns } from './family.ts';

test('a read-only type cannot write, run or delegate a write, even with approvals off', async () => {
  const { start, sandbox, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a', agent: 'plan' }), 'ok'),
    a: inTurn(
      call('write', { path: 'x', content: 'x' }),
      call('bash', { command: 'touch x' }),
      spawns({ task: 'b', agent: 'general' }),
      'gave up',
    ),
  });
  await (await start()).runsEnded();
  expect(lastText(requestsOf('a')[3])).toContain('Choose from: explore, plan.');
  expect(existsSync(join(sandbox.workspace, 'x'))).toBe(false);
});

test('a child cannot gain a tool by delegating', () => {
  const role = within(
    { readOnly: false, tools: ['bash', 'agent_spawn'] },
    { readOnly: false, tools: ['bash', 'write'] },
  );
  const allowed = ['bash', 'job_kill', 'write'].filter((name) => permits(role, { name, effect: 'execute' }));
  expect(allowed).toEqual(['bash', 'job_kill']);
});

test('a workspace outside the parent’s needs approval', async () => {
  const { start } = await family({ go: inTurn(spawns({ task: 'a', workspace: '~' })) });
  const parent = await start({ approval: 'edits' });
  expect((await parent.seen('question')).question.title).toContain('in ~');
});

test('a launcher runs the child in its own workspace, with its type’s prompt and tools', async () => {
  const { start, sandbox, configure, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a', agent: 'builder' }), 'ok'),
    a: inTurn(call('bash', { command: 'echo $PLACE $PWD' }), (request) => ({ text: lastText(request) })),
  });
  sandbox.standIn('baton', `#!/bin/sh\necho Welcome\nexec node '${selfCommand().args[0]}' "$@"`);
  sandbox.write(join(sandbox.home, 'far away/.keep'), '');
  configure(
    'agents/builder.md',
    '---\ndescription: builds\ntools: Read, Bash\nlauncher: [env, PLACE=box]\nworkspace: ~/far away\n---\nBuild it well.',
  );
  const parent = await start();
  await parent.runsEnded();
  expect(parent.results()[0].output).toContain(`box ${sandbox.home}/far away`);
  const { raw } = requestsOf('a')[0];
  expect(raw.tools.map((tool) => tool.function.name)).toEqual([
    'read',
    'bash',
    'job_list',
    'job_output',
    'job_kill',
  ]);
  expect(raw.messages[0].content).toContain('Build it well.');
});

test('the built program offers the user’s types', async () => {
  const { sandbox, configure, requestsOf } = await family({ go: inTurn('ok') });
  configure('agents/reviewer.md', '---\ndescription: finds bugs\n---');
  await sandbox.run(['run', 'go']);
  expect(requestsOf('go')[0].raw.messages[0].content).toContain('- reviewer: finds bugs');
});

test('a launcher that fails is reported with its stderr', async () => {
  const { start, sandbox, configure } = await family({
    go: inTurn(spawns({ task: 'a', agent: 'far' }), 'ok'),
  });
  sandbox.standIn('hop', '#!/bin/sh\necho No route >&2; exit 255');
  configure('agents/far.md', '---\ndescription: far\nlauncher: [hop]\n---');
  const parent = await start();
  await parent.runsEnded();
  expect(parent.results()[0].output).toContain('exited with code 255.\nNo route');
});
