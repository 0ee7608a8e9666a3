import { stat } from 'node:fs/promises';
import type { AgentType } from '../config/agent-types.ts';
import type { Role } from '../protocol/child.ts';
import { UserError } from '../protocol/errors.ts';
import { oneLine } from '../protocol/text.ts';
import { locate } from '../tools/paths.ts';
import { within } from './role.ts';
import type { ChildSetup } from './supervisor.ts';

/** The agent that delegates. It has no role in the user's own session. */
export interface Delegator {
  role?: Role;
  workspace: string;
  home: string;
}

export interface SpawnRequest {
  agent?: string;
  workspace?: string;
  model?: string;
}

/** The types that one agent may delegate to. The first is the default. */
export class Catalogue {
  readonly #types: AgentType[];
  readonly #parent: Delegator;

  constructor(types: AgentType[], parent: Delegator) {
    this.#types = types.filter(({ role }) => role.readOnly || !parent.role?.readOnly);
    this.#parent = parent;
  }

  describe(): string {
    const lines = this.#types.map(({ name, description }) => `- ${name}: ${description}`);
    return ['Types for agent_spawn (the first is the default):', ...lines].join('\n');
  }

  /** The call's settings beat the type's, which beat the parent's. */
  async setUp(request: SpawnRequest): Promise<ChildSetup> {
    const type = this.#named(request.agent);
    return {
      name: type.name === 'general' ? 'baton' : type.name,
      role: within(this.#parent.role, type.role),
      model: request.model || type.model,
      launcher: type.launcher,
      workspace: await this.#workspaceOf(type, request.workspace),
    };
  }

  #named(given: string | undefined): AgentType {
    const wanted = given?.trim().toLowerCase();
    const name = wanted === 'baton' ? 'general' : wanted;
    const type = this.#types.find((each) => !name || each.name === name);
    if (type) return type;
    const names = this.#types.map((each) => each.name).join(', ');
    throw new UserError(
      `You cannot start an agent of type "${oneLine(given ?? '')}". Choose from: ${names}.`,
    );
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
    // With no wait for the disk, the spawns of one step keep their order.
    if (folder === this.#parent.workspace) return folder;
    const stats = await stat(folder).catch(() => undefined);
    if (!stats?.isDirectory())
      throw new UserError(`The workspace ${folder} is not a folder. Name one that exists.`);
    return folder;
  }
}
