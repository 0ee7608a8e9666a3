import type { ChildSpec } from '../protocol/child.ts';
import { originOf } from './worktree-records.ts';
import { secretsOf } from './endpoints.ts';
import { loadSettings, readLayers, type Settings, type SettingsSources } from './settings.ts';
import { projectOf, readTrust, saveTrust } from './trusted-folders.ts';

/** A session's settings, which follow a saved profile or a change of trust with no restart. */
export interface LiveSettings {
  /** Always the same object, changed in place: read a value when it is needed. */
  readonly settings: Settings;
  /** The folder that trust is given to. */
  readonly project: string;
  /** Whether trust had been given or declined when the session opened. */
  readonly trustDecided: boolean;
  /** All that other agents' files hold now, whatever `claude_setup` says. */
  findImported(): Promise<Settings['imported']>;
  reload(): Promise<void>;
  setTrust(trusted: boolean): Promise<void>;
}

export interface LiveSources extends Omit<SettingsSources, 'trusted'> {
  /** A project that is trusted for this run alone. */
  trustedProject?: string;
  child?: ChildSpec;
}

export async function openSettings({
  trustedProject,
  child,
  ...sources
}: LiveSources): Promise<LiveSettings> {
  // A worktree has its project's trust and settings, those that are not committed included.
  const workspace = originOf(sources.paths, sources.workspace);
  const project = await projectOf(workspace);
  const answer =
    (trustedProject && project === originOf(sources.paths, trustedProject)) ||
    (await readTrust(sources.paths, project));

  async function load(trusted: boolean): Promise<Settings> {
    const own = await loadSettings({ ...sources, workspace, trusted });
    if (!child) return own;
    const endpoint = child.endpoint ?? own.endpoint;
    const secrets = secretsOf(endpoint ?? {});
    const keys = [...own.keys, ...secrets];
    return { ...own, approval: child.approval, endpoint, keys, ownKeys: [...own.ownKeys, ...secrets] };
  }

  const settings = await load(answer ?? false);
  return {
    settings,
    project,
    trustDecided: answer !== undefined,
    findImported: async () =>
      (await readLayers({ ...sources, workspace, trusted: settings.trusted }, true)).imported,
    reload: async () => void Object.assign(settings, await load(settings.trusted)),
    async setTrust(trusted) {
      const next = await load(trusted);
      await saveTrust(sources.paths, project, trusted);
      Object.assign(settings, next);
    },
  };
}
