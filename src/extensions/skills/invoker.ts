import type { Gate } from '../../permissions/gate.ts';
import type { Permissions } from '../../permissions/permissions.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Tool } from '../../protocol/tool.ts';
import { UserError } from '../../system/errors.ts';
import { clipMiddle, oneLine, tagged } from '../../system/text.ts';
import { withFolders } from '../fields.ts';
import { expand, type Piece } from './expand.ts';
import type { Skill } from './load.ts';
import type { SkillTurn } from './turn.ts';
import { standaloneToolContext } from '../../tools/standalone-context.ts';

/** A command that ends with one of these exits with 1 to say "no match" or "they differ". */
const ANSWERS_WITH_ONE = /(?:^|[|;&\n])\s*(?:e?grep|rg|diff|find|test|\[|git (?:diff|grep))\s[^|;&\n]*$/;

export interface InvokerOptions {
  gate: Gate;
  permissions: Permissions;
  turn: SkillTurn;
  project: string;
  /** Absent if this agent's role has no shell. */
  bash?: Tool;
  /** A sub-agent has only the allow rules that its parent gives it. */
  isChild: boolean;
  modelFor(name: string): Promise<string | undefined>;
}

/** Calls a skill: applies its rules and model to the turn, runs its commands, and gives the text for the model. */
export class SkillInvoker {
  readonly #host: SessionHost;
  readonly #options: InvokerOptions;

  constructor(host: SessionHost, options: InvokerOptions) {
    this.#host = host;
    this.#options = options;
  }

  async forUser(skill: Skill, argument: string, signal: AbortSignal): Promise<string> {
    const pieces = expand({ ...skill, body: this.#located(skill.body, skill) }, argument);
    const text = await this.#invoke(skill, pieces, signal);
    this.#options.turn.instructions = pieces.map((piece) => ('text' in piece ? piece.text : ' ')).join('');
    return text;
  }

  async forModel(skill: Skill, signal: AbortSignal): Promise<string> {
    const deny = await this.#options.permissions.denyRules();
    const names = [skill.name, ...(skill.aliases ?? [])];
    const rule = names.map((name) => deny.forSubject('load_skill', name)).find(Boolean);
    if (rule) throw new UserError(`The user's rule ${rule} forbids this. Do not try another way.`);
    const allow = (await this.#mayAllow(skill, signal)) ? skill.allow : [];
    const pieces = expand({ ...skill, body: this.#located(skill.body, skill) });
    return this.#invoke({ ...skill, allow }, pieces, signal);
  }

  /** The model may not widen its own permissions. After a no it still has the skill, and its calls are asked about. */
  async #mayAllow({ name, allow }: Skill, signal: AbortSignal): Promise<boolean> {
    if (allow.length === 0 || this.#options.isChild) return false;
    const detail = `Until this turn ends, it allows without asking: ${allow.join(', ')}`;
    const prepared = {
      title: name,
      access: { effect: 'execute' as const, subject: name, detail },
      preview: async () => undefined,
    };
    const request = { tool: { name: 'load_skill' }, prepared, call: { args: { name } } };
    return (await this.#options.gate.review(request, signal)).allowed;
  }

  async #invoke(skill: Skill, pieces: Piece[], signal: AbortSignal): Promise<string> {
    const { name, folder } = skill;
    const isOwnModel = this.#host.info.agent === 'baton';
    const withdraw = this.#options.turn.add({
      allow: skill.allow.map((rule) => this.#located(rule, skill)),
      deny: skill.deny.map((rule) => this.#located(rule, skill)),
      model: skill.model && isOwnModel ? await this.#options.modelFor(skill.model) : undefined,
    });
    try {
      let text = '';
      for (const piece of pieces)
        text += 'text' in piece ? piece.text : await this.#run(piece.command, signal);
      return tagged(folder ? 'skill' : 'command', text, { name, folder });
    } catch (error) {
      withdraw();
      throw error;
    }
  }

  async #run(command: string, signal: AbortSignal): Promise<string> {
    const { gate, bash } = this.#options;
    if (!bash) return `!\`${command}\` (not run: you have no shell)`;
    const { workspace } = this.#host.info;
    const args = { command };
    const request = { tool: bash, prepared: bash.prepare(args, workspace), call: { args } };
    const verdict = await gate.review(request, signal);
    if (!verdict.allowed) throw new UserError(`\`${oneLine(command)}\` was not run. ${verdict.reason}`);
    const { status, output, metadata } = await verdict.prepared.run({
      ...verdict.constraints,
      ...standaloneToolContext(workspace, signal),
    });
    if (status === 'ok' || (metadata?.exitCode === 1 && ANSWERS_WITH_ONE.test(command)))
      return output.trimEnd();
    throw new UserError(`\`${oneLine(command)}\` failed:\n${clipMiddle(output, 1000)}`);
  }

  #located(template: string, { plugin, folder }: Skill): string {
    const text = template.replaceAll('${CLAUDE_SESSION_ID}', this.#host.info.id);
    return withFolders(text, { plugin, skill: folder, project: this.#options.project });
  }
}
