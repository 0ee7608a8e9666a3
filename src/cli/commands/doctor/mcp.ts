import { loadMcpServers } from '../../../extensions/mcp/load.ts';
import { probe } from '../mcp/probe.ts';
import type { Check, Finding } from './check.ts';

export const mcpCheck: Check = {
  name: 'MCP servers',
  async run({ paths, env, workspace, live }) {
    const opened = await live().catch(() => undefined);
    if (!opened) return [{ status: 'note', text: 'Not checked, since the settings do not load.' }];
    const { trusted, keys } = opened.settings;
    const { entries, warnings } = await loadMcpServers({ paths, env, workspace, trusted });
    const probes = await Promise.all(entries.map((entry) => probe(entry, { cwd: workspace, env, keys })));
    const findings = [
      ...warnings.map((text): Finding => ({ status: trusted ? 'problem' : 'note', text })),
      ...probes.map(({ ok, brief }): Finding => ({ status: ok ? 'ok' : 'problem', text: brief })),
    ];
    return findings.length > 0 ? findings : [{ status: 'note', text: 'None. baton mcp add adds one.' }];
  },
};
