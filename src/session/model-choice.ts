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
    if (!this.endpoint) throw new UserError(howToSetModel(this.#options.paths));
    return (this.#model ??= createModel(this.endpoint, this.#options.env));
  }

  open(): void {
    const { host, settings, paths } = this.#options;
    for (const warning of settings.warnings) host.tell(warning, { level: 'warning', passing: true });
    if (this.endpoint) return;
    host.tell(`${howToSetModel(paths)}\n/find-sessions works without one.`, { passing: true });
  }
}

export function howToSetModel(paths: Paths): string {
  return [
    'No model is set. Name one and its server, for example:',
    '  baton --base-url http://localhost:11434/v1 --model qwen3-coder',
    `or set base_url, model and api_key in ${join(paths.configDir, 'config.yaml')}`,
  ].join('\n');
}
