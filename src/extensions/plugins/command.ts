import type { PluginSources } from '../../config/plugins/installed.ts';
import type { SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { oneLine } from '../../system/text.ts';
import { countContents, listContents } from './contents.ts';
import { type Listed, listPlugins, pluginNamed, setEnabled } from './store.ts';

export const NO_PLUGINS = 'No plugins. Add one with: baton plugin install <folder or git URL>';

interface PluginOptions {
  sources(): PluginSources;
  /** Makes the session follow a plugin's being switched. */
  reload(): Promise<void>;
}

export function pluginsCommand(host: SessionHost, { sources, reload }: PluginOptions): SlashCommand {
  async function pick(listed: Listed[]): Promise<Listed | undefined> {
    const answer = await host.ask({
      kind: 'choice',
      title: 'Plugins',
      choices: listed.map((each) => ({ id: each.name, label: oneLine(each.name), detail: stateOf(each) })),
    });
    return listed.find(({ name }) => answer.type === 'choice' && name === answer.id);
  }

  async function offerSwitch(plugin: Listed): Promise<void> {
    const { name, enabled, manifest, contents, problem } = plugin;
    const about = oneLine(manifest?.description ?? '', 200);
    const answer = await host.ask({
      kind: 'choice',
      title: `${oneLine(name)} · ${enabled ? 'on' : 'off'}`,
      body: [about, problem, ...(contents ? listContents(contents) : [])].filter(Boolean).join('\n'),
      choices: [
        { id: 'switch', label: enabled ? 'Turn it off' : 'Turn it on' },
        { id: 'leave', label: 'Leave it', refuses: true },
      ],
    });
    if (answer.type !== 'choice' || answer.id !== 'switch') return;
    await setEnabled(sources().paths, plugin, !enabled);
    await reload();
    host.tell(`${oneLine(name)} is ${enabled ? 'off' : 'on'}.`, { passing: true });
  }

  return {
    name: 'plugins',
    summary: 'See plugins, and turn one on or off',
    async run(argument) {
      const { listed } = await listPlugins(sources());
      if (listed.length === 0) return host.tell(NO_PLUGINS, { passing: true });
      const plugin = argument.trim() ? pluginNamed(listed, argument.trim()) : await pick(listed);
      if (plugin) await offerSwitch(plugin);
    },
  };
}

/** Such as `on · 14 skills, 1 hook · from Claude Code`. */
export function stateOf({ enabled, contents, origin }: Listed): string {
  const adds = contents ? countContents(contents) || 'adds nothing' : 'broken';
  return [enabled ? 'on' : 'off', adds, ...(origin === 'claude' ? ['from Claude Code'] : [])].join(' · ');
}
