import { join } from 'node:path';
import type { Paths } from '../config/paths.ts';
import type { Settings } from '../config/settings.ts';
import { createModel } from '../model/model.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import { UserError } from '../protocol/errors.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import type { Model } from '../protocol/model.ts';

export interface ModelChoiceOptions {
  host: SessionHost;
  settings: Settings;
  paths: Paths;
  env: NodeJS.ProcessEnv;
  /** Whether a person is there to read advice. */
  attended: boolean;
}

/** Which model the session talks to. */
export class ModelChoice implements Feature {
  readonly #options: ModelChoiceOptions;
  #model: Model | undefined;

  constructor(options: ModelChoiceOptions) {
    this.#options = options;
  }

  get endpoint(): Endpoint | undefined {
    return this.#options.settings.endpoint;
  }

  model(): Model {
    if (!this.endpoint) throw new UserError(this.#howToSetOne());
    return (this.#model ??= createModel(this.endpoint, this.#options.env));
  }

  open(): void {
    const { host, settings, attended } = this.#options;
    for (const warning of settings.warnings) host.tell(warning, { level: 'warning', passing: true });
    if (this.endpoint || !attended) return;
    host.tell(`${this.#howToSetOne()}\n/find-sessions works without one.`, { passing: true });
  }

  #howToSetOne(): string {
    return [
      'No model is set. Name one and its server, for example:',
      '  baton --base-url http://localhost:11434/v1 --model qwen3-coder',
      `or set base_url, model and api_key in ${join(this.#options.paths.configDir, 'config.yaml')}`,
    ].join('\n');
  }
}
