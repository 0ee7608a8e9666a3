import type { Agent } from '../protocol/agent.ts';
import type { Command } from '../protocol/command.ts';

/** Stands in for an agent that is still opening, and keeps its commands until it has. */
export class AgentLink implements Agent {
  #agent: Agent | undefined;
  #opening: Promise<void> | undefined;
  readonly #early: Command[] = [];

  open(openAgent: () => Promise<Agent>): Promise<void> {
    this.#opening = openAgent().then((agent) => {
      this.#agent = agent;
      for (const command of this.#early.splice(0)) agent.send(command);
    });
    return this.#opening;
  }

  send(command: Command): void {
    if (this.#agent) this.#agent.send(command);
    else this.#early.push(command);
  }

  /** Lets the opening finish first, so that a message typed just before quitting still reaches the agent. */
  async close(): Promise<void> {
    await this.#opening;
    await this.#agent?.close();
  }
}
