import { relative } from 'node:path';
import { hookLines, summaryOf } from '../config/imported/setup.ts';
import type { Layer } from '../config/layers.ts';
import type { LiveSettings } from '../config/live-settings.ts';
import { conceal } from '../config/conceal.ts';
import type { Paths } from '../config/paths.ts';
import { NOT_TRUSTED } from '../config/trust.ts';
import { describeLaunch } from '../extensions/mcp/load.ts';
import type { Feature, SessionHost, SlashCommand } from '../protocol/feature.ts';
import { visibleLine } from '../system/text.ts';
import { isWithin } from '../system/within.ts';

interface SetupConsentOptions {
  host: SessionHost;
  live: LiveSettings;
  paths: Paths;
  /** Whether someone is there to be asked. */
  interactive: boolean;
  /** Called when the settings have been loaded again. */
  changed(): void;
}

/** Asks whether the allow rules, hooks and MCP servers of Claude Code and Codex apply in baton. */
export class SetupConsent implements Feature {
  readonly #options: SetupConsentOptions;

  constructor(options: SetupConsentOptions) {
    this.#options = options;
  }

  commands(): SlashCommand[] {
    const summary = 'Use your set-up from Claude Code and Codex, or stop';
    return [{ name: 'claude-setup', summary, run: () => this.ask() }];
  }

  get isDue(): boolean {
    return this.#options.interactive && this.#isUnanswered;
  }

  /** Another agent brings its own set-up. */
  get #isUnanswered(): boolean {
    const { host, live } = this.#options;
    const { agreed, offered } = live.settings.imported;
    return host.info.agent === 'baton' && agreed === undefined && offered.length > 0;
  }

  /** What is not in force, though the user may expect it to be. */
  notices(): string[] {
    const { host, live, paths, interactive } = this.#options;
    const { agreed, offered, untrusted } = live.settings.imported;
    const sources = (layers: Layer[]): string => layers.map(({ source }) => this.#short(source)).join(', ');
    if (!interactive && this.#isUnanswered)
      return [
        `Allow rules, hooks and MCP servers from ${sources(offered)} are not in use. Set claude_setup: true in ${this.#short(paths.configFile)} to use them, or false to hide this.`,
      ];
    return agreed && untrusted.length > 0 && host.info.agent === 'baton'
      ? [`Ignored allow rules, hooks and MCP servers in ${sources(untrusted)}: ${NOT_TRUSTED}`]
      : [];
  }

  async ask(signal?: AbortSignal): Promise<void> {
    const { host, live, paths, changed } = this.#options;
    const { agreed } = live.settings.imported;
    // After a no, the files with servers are not even read.
    const { offered } = await live.findImported();
    const listed = conceal(this.#describe(offered), live.settings.keys).map((line) => visibleLine(line));
    const answer = await host.ask(
      {
        kind: 'approval',
        title: 'Use your set-up from Claude Code and Codex in baton?',
        body: [
          agreed
            ? 'You use it now.'
            : 'Its hooks and servers would run, and what it allows would not be asked about.',
          ...(offered.length > 0 ? listed : ['No allow rules, hooks or MCP servers were found.']),
        ].join('\n'),
        choices: [
          { id: 'yes', label: 'Yes, use it', detail: 'and what is added to it later' },
          { id: 'no', label: 'No', detail: 'its deny and ask rules still hold' },
        ],
      },
      signal,
    );
    if (answer.type !== 'choice') return;

    const { editConfig } = await import('../config/edit-config.ts');
    await editConfig(paths.configFile, () => [{ keys: ['claude_setup'], set: answer.id === 'yes' }]);
    await live.reload();
    changed();
    const state = live.settings.imported.agreed ? 'in use' : 'not in use';
    host.tell(`That set-up is ${state}. /claude-setup changes that.`, { passing: true });
  }

  /** The first screen must give the whole picture, and the allow rules can be hundreds, so they come last. */
  #describe(layers: Layer[]): string[] {
    const servers = layers.flatMap(({ source, config }) =>
      Object.entries(config.mcp_servers ?? {}).map(
        ([name, written]) => `Server ${name}: ${describeLaunch({ name, source, written })}`,
      ),
    );
    const allow = new Set(layers.flatMap(({ config }) => config.permissions?.allow ?? []));
    return [
      ...layers.map((layer) => `- ${this.#short(layer.source)}: ${summaryOf(layer)}`),
      '',
      ...layers.flatMap(hookLines).map((line) => `Hook on ${line}`),
      ...servers,
      ...[...allow].map((rule) => `Allow ${rule}`),
    ];
  }

  #short(path: string): string {
    const { paths, live } = this.#options;
    if (path.startsWith(`${live.project}/`) && !isWithin(live.project, paths.home))
      return relative(live.project, path);
    return path.replace(`${paths.home}/`, '~/');
  }
}
