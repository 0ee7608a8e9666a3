import type { LiveSettings } from '../config/live-settings.ts';
import type { Paths } from '../config/paths.ts';
import { trustNeeds } from '../extensions/trust-needs.ts';
import type { Feature, SessionHost, SlashCommand } from '../protocol/feature.ts';
import { visibleLine } from '../system/text.ts';

interface FolderTrustOptions {
  host: SessionHost;
  live: LiveSettings;
  paths: Paths;
}

const RISK = 'Such files can run commands, loosen approvals and send your code to another server.';

/** Whether the project's own files may decide what runs. */
export class FolderTrust implements Feature {
  readonly #options: FolderTrustOptions;
  readonly #listeners: (() => void)[] = [];

  constructor(options: FolderTrustOptions) {
    this.#options = options;
  }

  /** `listener` is called when the settings have been loaded again. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** For whoever else has loaded them again. */
  announceChange(): void {
    for (const listener of this.#listeners) listener();
  }

  commands(): SlashCommand[] {
    return [{ name: 'trust', summary: 'Trust this folder’s own settings, or stop', run: () => this.ask() }];
  }

  async ask(signal?: AbortSignal): Promise<void> {
    const { host, live, paths } = this.#options;
    const { settings, project } = live;
    const needs = await trustNeeds({ paths, settings, workspace: host.info.workspace });
    const listed = needs.map((need) => `- ${visibleLine(need)}`);
    const state = settings.trusted ? 'You trust it now.' : 'Nothing in it needs trust at present.';
    const answer = await host.ask(
      {
        // It appears unbidden, so a stray Enter must not answer it.
        kind: 'approval',
        title: `Trust ${project}?`,
        body: (settings.trusted || listed.length === 0
          ? [state, ...listed]
          : ['It brings its own:', ...listed, RISK]
        ).join('\n'),
        choices: [
          { id: 'yes', label: 'Yes, trust this folder' },
          { id: 'no', label: 'No, work without its files' },
        ],
      },
      signal,
    );
    if (answer.type !== 'choice') return;

    const before = settings.approval;
    await live.setTrust(answer.id === 'yes');
    // A mode that the user chose in this session stands.
    if (host.info.approval === before) host.update({ approval: settings.approval });
    this.announceChange();
    host.tell(`This folder is ${settings.trusted ? 'trusted' : 'not trusted'}. /trust changes that.`, {
      passing: true,
    });
  }
}
