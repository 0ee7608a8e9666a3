import { stateOf } from '../../../extensions/plugins/command.ts';
import { listPlugins } from '../../../extensions/plugins/store.ts';
import type { Check, Finding } from './check.ts';

export const pluginsCheck: Check = {
  name: 'Plugins',
  async run({ paths, env, workspace, live }) {
    const trusted = (await live().catch(() => undefined))?.settings.trusted;
    const { listed, warnings } = await listPlugins({ paths, env, workspace, trusted });
    const findings = [
      ...warnings.map((text): Finding => ({ status: 'problem', text })),
      ...listed.map((plugin): Finding => {
        const { name, enabled, problem, manifest } = plugin;
        if (problem) return { status: 'problem', text: `${name} is skipped: ${problem}` };
        const skipped = manifest?.warnings ?? [];
        const status = enabled && skipped.length === 0 ? 'ok' : 'note';
        return { status, text: [`${name} · ${stateOf(plugin)}`, ...skipped].join('\n') };
      }),
    ];
    return findings.length > 0
      ? findings
      : [{ status: 'note', text: 'None. baton plugin install adds one.' }];
  },
};
