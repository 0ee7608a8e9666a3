import type { Config, ConfigKey } from './schema.ts';

/** The settings from one place. Lists of them go strongest first. */
export interface Layer {
  /** For people: `flags`, `environment`, a file's path, `profile work`. */
  source: string;
  /** For a project's settings, its folder, with links resolved. */
  project?: string;
  /** For a plugin's hooks and servers: its folder, and one for what it stores. */
  plugin?: { name: string; root: string; data: string };
  /** The agent whose settings these are. While it answers, it runs their hooks itself. */
  runBy?: 'claude' | 'codex';
  config: Config;
}

export function strongest<Key extends ConfigKey>(layers: Layer[], key: Key): Config[Key] {
  return layers.find(({ config }) => config[key] !== undefined)?.config[key];
}
