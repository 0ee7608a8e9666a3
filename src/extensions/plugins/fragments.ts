import type { Manifest } from '../../config/plugins/manifest.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { messageOf } from '../../system/errors.ts';
import { readText } from '../../system/read-text.ts';
import { tagged } from '../../system/text.ts';

const MAX_BYTES = 32 * 1024;

/** Puts the plugins' prompt fragments into the system prompt. */
export function fragmentsFeature(host: SessionHost, plugins: () => Manifest[]): Feature {
  const warn = (text: string): undefined => void host.tell(text, { level: 'warning', passing: true });

  async function fragment(plugin: string, path: string): Promise<string | undefined> {
    const file = await readText(path, MAX_BYTES).catch((error: unknown) => warn(messageOf(error)));
    if (file?.cut) warn(`Only the first ${MAX_BYTES / 1024} KB of ${path} are used.`);
    return file && tagged('instructions', file.text.trim(), { plugin });
  }

  return {
    async prompt() {
      const read = plugins().flatMap(({ name, prompts }) => prompts.map((path) => fragment(name, path)));
      return (await Promise.all(read)).filter(Boolean).join('\n') || undefined;
    },
  };
}
