import { messageOf } from '../system/errors.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import type { FolderTrust } from './folder-trust.ts';
import type { SetupConsent } from './setup-consent.ts';
import type { Errand } from './model-choice/dialogue.ts';
import { SETTING_UP } from '../system/work-status.ts';

export interface WelcomeOptions {
  host: SessionHost;
  warnings(): string[];
  /** Present when the question is due. */
  trust?: FolderTrust;
  /** Absent in a sub-agent. */
  consent?: SetupConsent;
  /** Finds the session a model. Absent if its agent brings its own. */
  setUp?: { isDue(): boolean; run(errand: Errand): Promise<void> };
}

/** What must be settled before the first message: trust, which may bring a model, other agents' set-up, and the model. */
export function welcomeFeature({ host, warnings, trust, consent, setUp }: WelcomeOptions): Feature {
  const warn = (): void => {
    for (const warning of [...warnings(), ...(consent?.notices() ?? [])])
      host.tell(warning, { level: 'warning', passing: true });
  };
  const report = (error: unknown): void => host.tell(messageOf(error), { level: 'error', passing: true });
  async function settle(signal: AbortSignal, explain: Errand['explain']): Promise<void> {
    await trust?.ask(signal);
    if (consent?.isDue && !signal.aborted) await consent.ask(signal).catch(report);
    warn();
    if (setUp?.isDue()) await setUp.run({ signal, explain });
  }
  return {
    commands: () => consent?.commands() ?? [],
    open() {
      if (!trust && !consent?.isDue && !setUp?.isDue()) return warn();
      host.exclusively(SETTING_UP, settle).catch(report);
    },
  };
}
