import type { Settings } from '../config/settings.ts';
import { messageOf } from '../protocol/errors.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import type { FolderTrust } from './folder-trust.ts';
import type { ModelChoice } from './model-choice/model-choice.ts';

export interface WelcomeOptions {
  host: SessionHost;
  settings: Settings;
  models: ModelChoice;
  /** Present when the question is due. */
  trust?: FolderTrust;
}

/** What must be settled before the first message: trust, which may bring a model, and then the model. */
export function welcomeFeature({ host, settings, models, trust }: WelcomeOptions): Feature {
  const warn = (): void => {
    for (const warning of settings.warnings) host.tell(warning, { level: 'warning', passing: true });
  };
  async function settle(signal: AbortSignal, explain: (detail: string | undefined) => void): Promise<void> {
    await trust?.ask(signal);
    warn();
    if (!models.endpoint) await models.setUp({ signal, explain });
  }
  return {
    open() {
      if (!trust && models.endpoint) return warn();
      host
        .exclusively('setting up', settle)
        .catch((error: unknown) => host.tell(messageOf(error), { level: 'error', passing: true }));
    },
  };
}
