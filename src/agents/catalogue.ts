import { stat } from 'node:fs/promises';
import type { AgentType } from '../extensions/agent-types.ts';
import { findNamed, listing } from '../extensions/names.ts';
import type { Role } from '../protocol/child.ts';
import { UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { locate } from '../system/locate.ts';
import { limitsTools, within } from './role.ts';
import type { ChildSetup } from './supervisor.ts';

/** The agent that delegates. It has no role in the user's own session. */
export interface Delegator {
  role?: Role;
  workspace: string;
  home: string;
  /** Whether a baton child would have a model. Another vendor's agent can delegate without one. */
  hasModel(name?: string): boolean;
  /** The model that a type's file means on this server. Nothing for the parent's own. */
  modelFor?(name: string): Promise<string | undefined>;
  /** The deny rule, such as `Agent(explore)`, that names one of these. */
  ruleAgainst(names: string[]): Promise<string | undefined>;
}

/** Another vendor's agent, which may or may not be on this machine. */
interface VendorEntry {
  name: string;
  label: string;
  installed: boolean;
}

interface SpawnRequest {
  agent?: string;
  workspace?: string;
  model?: string;
}

/** The types that one agent may delegate to. The first is the default. */
export class Catalogue {
  readonly #types: AgentType[];
  readonly #vendors: VendorEntry[];
  readonly #parent: Delegator;

  constructor(types: AgentType[], vendors: VendorEntry[], parent: Delegator) {
    const plain = vendors
      .filter((vendor) => !types.some(({ name }) => name === vendor.name))
      .map(({ name, label }) => ({
        name,
        agent: name,
        description: `${label}, if the user asks for it`,
        role: { readOnly: false },
      }));
    const canRun = (agent: string): boolean =>
      !limitsTools(parent.role) && vendors.some(({ name, installed }) => name === agent && installed);
    this.#types = [...types, ...plain].filter(
      ({ role, agent }: AgentType) => (role.readOnly || !parent.role?.readOnly) && (!agent || canRun(agent)),
    );
    this.#vendors = vendors;
    this.#parent = parent;
  }

  get names(): string[] {
    return this.#types.map(({ name }) => name);
  }

  /** The other vendor's agent that a type runs, if any. */
  vendorOf(given: string | undefined): string | undefined {
    return this.#find(given)?.agent;
  }

  async describe(contextWindow?: () => Promise<number | undefined>): Promise<string> {
    return `Types for agent_spawn (the first is the default):\n${await listing(this.#types, contextWindow, '- ')}`;
  }

  /** The call's settings beat the type's, which beat the parent's. */
  async setUp(request: SpawnRequest): Promise<ChildSetup> {
    const type = this.#named(request.agent);
    // Here, and not at the gate, so that it holds for a team's members too.
    const rule = await this.#parent.ruleAgainst(namesOf(type));
    if (rule) throw new UserError(`The user's rule ${rule} forbids this. Do not try another way.`);
    const model = request.model || (await this.#modelOf(type));
    // Another machine has settings of its own.
    if (!type.agent && !type.launcher && !this.#parent.hasModel(model))
      throw new UserError(this.#noModel(type));
    return {
      name: type.name === 'general' ? 'baton' : type.name,
      agent: type.agent,
      role: { ...within(this.#parent.role, type.role), type: type.name },
      model,
      launcher: type.launcher,
      workspace: await this.#workspaceOf(type, request.workspace),
    };
  }

  async #modelOf({ agent, model }: AgentType): Promise<string | undefined> {
    return agent || !model || !this.#parent.modelFor ? model : this.#parent.modelFor(model);
  }

  #noModel({ name }: AgentType): string {
    const others = this.#types.filter(({ agent }) => agent).map((type) => type.name);
    const choose = others.length > 0 ? `Set agent to one of ${others.join(', ')}, or ask` : 'Ask';
    return `The type ${name} runs on baton's own model, and none is set. ${choose} the user to set one up with \`baton --agent baton\`.`;
  }

  #find(given: string | undefined): AgentType | undefined {
    const wanted = given?.trim().toLowerCase();
    const name = wanted === 'baton' ? 'general' : wanted;
    return name ? findNamed(this.#types, name) : this.#types[0];
  }

  #named(given: string | undefined): AgentType {
    const type = this.#find(given);
    if (type) return type;
    const missing = this.#vendors.find(
      ({ name, installed }) => name === given?.trim().toLowerCase() && !installed,
    );
    const cause = missing
      ? `${missing.label} is not installed.`
      : `You cannot start an agent of type "${oneLine(given ?? '')}".`;
    throw new UserError(`${cause} Choose from: ${this.names.join(', ')}.`);
  }

  async #workspaceOf(type: AgentType, given: string | undefined): Promise<string> {
    if (type.launcher) {
      if (given)
        throw new UserError(`${type.name} works in a folder of another machine. Leave out workspace.`);
      return type.workspace ?? '.';
    }
    const { absolute: folder } = locate(
      given || type.workspace || '.',
      this.#parent.workspace,
      this.#parent.home,
    );
    if (folder === this.#parent.workspace) return folder;
    const stats = await stat(folder).catch(() => undefined);
    if (!stats?.isDirectory())
      throw new UserError(`The workspace ${folder} is not a folder. Name one that exists.`);
    return folder;
  }
}

/** What a rule may call a type. Claude Code's name for the default one is `general-purpose`. */
function namesOf({ name, aliases = [], agent }: AgentType): string[] {
  return [
    name,
    ...aliases,
    ...(agent ? [agent] : []),
    ...(name === 'general' ? ['baton', 'general-purpose'] : []),
  ];
}
