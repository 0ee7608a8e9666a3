import { readLayers } from '../../../config/settings.ts';
import type { Check, Finding } from './check.ts';
import { hooksOf } from '../../../extensions/hooks/load.ts';

const ok = (text: string): Finding => ({ status: 'ok', text });
const note = (text: string): Finding => ({ status: 'note', text });

export const settingsCheck: Check = {
  name: 'Settings',
  async run(examination) {
    const { settings, project } = await examination.live();
    const sources = { ...examination, trusted: settings.trusted };
    const { own } = await readLayers(sources);
    const given = own.flatMap(({ source, config }) =>
      Object.entries(config).map(([key, value]) => ok(`${key}: ${shown(key, value)} (${source})`)),
    );
    return [
      ...(given.length > 0 ? given : [note(`Nothing is set. Settings go in ${sources.paths.configFile}`)]),
      ...(settings.trusted ? [ok(`${project} is trusted`)] : []),
      ...[...settings.warnings, ...hooksOf(settings.layers).warnings].map(note),
    ];
  },
};

/** Nested settings may hold keys, so only their names are shown. */
function shown(key: string, value: unknown): string {
  if (key === 'api_key') return 'set';
  return typeof value === 'object' && value ? Object.keys(value).join(', ') : String(value);
}
