import { z } from 'zod';
import type { Paths } from '../config/paths.ts';
import type { Grant } from '../protocol/rules.ts';
import { messageOf } from '../system/errors.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import { type Rules, ruleSchema } from '../protocol/rules.ts';
import type { Terms } from './policy.ts';
import { realPath } from './real-path.ts';
import { SavedRules } from './saved-rules.ts';

export interface PermissionsOptions {
  paths: Pick<Paths, 'home' | 'configDir' | 'dataDir'>;
  /** From the settings. */
  rules(): Rules;
  /** A sub-agent's, from its parent. */
  inherited?: Rules;
  /** The skills' folders. */
  readable?(): Promise<string[]>;
}

/** What a session may do: its mode, and its rules from every source. */
export class Permissions {
  readonly #host: SessionHost;
  readonly #options: PermissionsOptions;
  readonly #session: Slot<string[]>;
  readonly #file: SavedRules;
  #saved: string[] = [];
  #inherited: Rules | undefined;
  #workspace: string;

  constructor(host: SessionHost, options: PermissionsOptions) {
    this.#host = host;
    this.#options = options;
    this.#inherited = options.inherited;
    this.#workspace = host.info.workspace;
    this.#session = host.slot('allowed', z.array(ruleSchema));
    this.#file = new SavedRules(options.paths.configDir, host.info.workspace);
  }

  get savedIn(): string {
    return this.#file.file;
  }

  /** What a child is given. */
  get grant(): Grant {
    const own = this.#options.rules();
    const parent = this.#inherited;
    const allow = [...(parent?.allow ?? [...own.allow, ...this.#saved]), ...(this.#session.get() ?? [])];
    const deny = [...new Set([...(parent?.deny ?? []), ...own.deny])];
    return {
      approval: this.#host.info.approval,
      rules: {
        allow,
        deny,
        base: parent?.base ?? this.#workspace,
        projects: { ...own.projects, ...parent?.projects },
      },
    };
  }

  /** Reads the saved rules anew, since the user or another session may have changed them. */
  async terms(): Promise<Terms> {
    const { home, configDir, dataDir } = this.#options.paths;
    this.#saved = await this.#file.read();
    this.#workspace = await realPath(this.#host.info.workspace);
    const own = await Promise.all([configDir, dataDir].map(realPath));
    const folders = { workspace: this.#workspace, home: await realPath(home), own };
    const { approval: mode, rules } = this.grant;
    return { mode, rules, folders, readable: await this.#options.readable?.() };
  }

  async ruleAgainstAgent(names: string[]): Promise<string | undefined> {
    const [{ ruleLists }, { rules, folders }] = await Promise.all([import('./rule-list.ts'), this.terms()]);
    const { deny } = ruleLists(rules, folders);
    return names.map((name) => deny.forSubject('agent_spawn', name)).find(Boolean);
  }

  inherit({ approval, rules }: Grant): void {
    this.#inherited = rules;
    this.#host.update({ approval });
  }

  async allow(rules: string[], span: 'session' | 'saved'): Promise<void> {
    // A sub-agent reads no saved rules of its own, so it keeps these for its session as well.
    if (span === 'session' || this.#inherited) this.#session.set([...(this.#session.get() ?? []), ...rules]);
    if (span === 'saved') await this.#save(rules);
    // The event is what passes them on to running children.
    this.#host.update({});
  }

  async #save(rules: string[]): Promise<void> {
    try {
      await this.#file.add(rules);
      this.#saved.push(...rules);
    } catch (error) {
      this.#host.tell(`The rule could not be saved, so you will be asked again. ${messageOf(error)}`, {
        level: 'warning',
      });
    }
  }
}
