import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hooksOf } from '../../../src/extensions/hooks/load.ts';
import { HookRunner } from '../../../src/extensions/hooks/runner.ts';
import { TranscriptFile } from '../../../src/extensions/hooks/transcript-file.ts';
import { createSandbox } from '../../support/sandbox.ts';

test('identical hooks run once, and not at all while their own agent runs them', async () => {
  const { workspace, env } = createSandbox();
  const stop = (command) => ({ hooks: { Stop: [{ hooks: [{ command }] }] } });
  const plugin = { name: 'p', root: join(workspace, 'my $plugin'), data: join(workspace, 'data') };
  const { hooks } = hooksOf([
    { source: 'own', config: stop('echo ran >> log') },
    { source: 'claude', runBy: 'claude', config: stop('echo ran >> log') },
    { source: 'plugin', plugin, config: stop('echo "${CLAUDE_PLUGIN_ROOT}" >> "$CLAUDE_PLUGIN_DATA/log"') },
  ]);
  const host = { info: { id: 's', workspace, approval: 'prompt', agent: '' } };
  const transcript = new TranscriptFile(workspace, host.info, () => []);
  const runner = new HookRunner({ host, env, project: workspace, transcript, hooks: () => hooks });
  for (host.info.agent of ['claude', 'baton'])
    await runner.run(runner.matching('Stop'), {}, new AbortController().signal);
  expect(readFileSync(join(workspace, 'log'), 'utf8')).toBe('ran\n');
  expect(readFileSync(join(plugin.data, 'log'), 'utf8')).toBe(`${plugin.root}\n`.repeat(2));
});
