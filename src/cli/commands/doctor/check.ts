import type { LiveSettings } from '../../../config/live-settings.ts';
import type { SettingsSources } from '../../../config/settings.ts';

export interface Finding {
  /** Only a `problem` fails the command. */
  status: 'ok' | 'note' | 'problem';
  text: string;
  /** The name of an agent that is not installed. On a terminal, all of those share one entry. */
  missing?: string;
}

export interface Examination extends SettingsSources {
  /** Rejects if the settings do not load. */
  live(): Promise<LiveSettings>;
}

export interface Check {
  name: string;
  /** What it throws is reported as a problem. */
  run(examination: Examination): Promise<Finding[]>;
}
