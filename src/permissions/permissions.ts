import { dirname, join } from 'node:path';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Paths } from '../config/paths.ts';
import { isAsStrict } from '../config/trust.ts';
import { type Grant, type RuleKind, type Rules, ruleSchema, type SenderLimit } from '../protocol/rules.ts';
import { messageOf } from '../system/errors.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import { originOf, type Worktree, worktreeAt } from '../config/worktree-records.ts';
import type { Terms } from './policy.ts';
import { realPath } from './real-path.ts';
import type { RuleList } from './rule-list.ts';

export interface PermissionsOptions {
  paths: Pick<Paths, 'home' | 'configDir' | 'dataDir'>;
  /** From the settings. */
  rules(): Rules;
  /** The allow rules in an agent's own settings, which hold while it answers. */
  allowedBy?(agent: string): Rules;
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
  readonly #worktree: Worktree | undefined;
  #saved: string[] = [];
  #inherited: Rules | undefined;
  #workspace: string;

  constructor(host: SessionHost, options: PermissionsOptions) {
    this.#host = host;
    this.#options = options;
    this.#inherited = options.inherited;
    this.#workspace = host.info.workspace;
    this.#session = host.slot('allowed', z.array(ruleSchema));
    const { paths } = options;
    const { workspace } = host.info;
    this.#worktree = worktreeAt(paths, workspace);
    this.#file = new SavedRules(paths.configDir, originOf(paths, workspace));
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
    const ask = [...new Set([...(parent?.ask ?? []), ...(own.ask ?? [])])];
    return {
      approval: this.#host.info.approval,
      rules: {
        allow,
        deny,
        ...(ask.length > 0 && { ask }),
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
    const folders = { workspace: this.#workspace, home: await realPath(home), own, worktree: this.#worktree };
    const { approval: mode, rules } = this.grant;
    const agents = this.#inherited ? undefined : this.#options.allowedBy?.(this.#host.info.agent);
    rules.allow = [...new Set([...rules.allow, ...(agents?.allow ?? [])])];
    rules.projects = { ...agents?.projects, ...rules.projects };
    return { mode, rules, folders, readable: await this.#options.readable?.() };
  }

  async denyRules(): Promise<RuleList> {
    return (await this.#ruleLists()).deny;
  }

  /** The deny or ask rule for a file that would be read with no call to ask about. */
  async ruleAgainstReading(path: string): Promise<string | undefined> {
    const { deny, ask } = await this.#ruleLists();
    return deny.forPath('read', path) ?? ask.forPath('read', path);
  }

  async ruleAgainstAgent(names: string[]): Promise<string | undefined> {
    const deny = await this.denyRules();
    return names.map((name) => deny.forSubject('agent_spawn', name)).find(Boolean);
  }

  /** What this session would do for a sender that the sender may not ask for, if there is anything. */
  excessOver(limit: SenderLimit): string | undefined {
    const { approval, rules } = this.grant;
    if (!isAsStrict(approval, limit.approval))
      return `it runs in ${approval} mode, and you are limited to ${limit.approval}`;
    for (const kind of ['deny', 'ask'] as const) {
      const lacking = limit.rules[kind]?.find((rule) => !rules[kind]?.includes(rule));
      if (lacking) return `it lacks your ${kind} rule ${lacking}`;
    }
    // The folder's saved rules would hold in any session that the sender started.
    const own = [
      ...limit.rules.allow,
      ...this.#saved,
      ...((limit.startedSession && this.#session.get()) || []),
    ];
    const extra = limit.approval !== 'auto' && rules.allow.find((rule) => !own.includes(rule));
    return extra ? `it allows ${extra}, and you may not use that rule` : undefined;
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

  async #ruleLists(): Promise<Record<RuleKind, RuleList>> {
    const [{ ruleLists }, { rules, folders }] = await Promise.all([import('./rule-list.ts'), this.terms()]);
    return ruleLists(rules, folders);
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

/** One folder's allow rules, a rule to a line. They are kept among the user's files, out of a repository's reach. */
class SavedRules {
  readonly file: string;

  constructor(configDir: string, workspace: string) {
    const digest = createHash('sha256').update(workspace).digest('hex').slice(0, 24);
    this.file = join(configDir, 'allowed', `${digest}.txt`);
  }

  /** What cannot be read allows nothing. */
  async read(): Promise<string[]> {
    const text = await readFile(this.file, 'utf8').catch(() => '');
    return [...new Set(text.split('\n'))].flatMap((line) => ruleSchema.safeParse(line).data ?? []);
  }

  /** Appends, so that two sessions cannot lose each other's rules. */
  async add(rules: string[]): Promise<void> {
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    await appendFile(this.file, `\n${rules.join('\n')}`, { mode: 0o600 });
  }
}
