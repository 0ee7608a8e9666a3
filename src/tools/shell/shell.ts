import type { Environment, ProcessGroup } from '../process/group.ts';
import { ShellCommand } from './command.ts';

/** Starts a session's commands, and remembers them for as long as anything they started is running. */
export class Shell {
  readonly #env: Environment;
  #groups: ProcessGroup[] = [];

  constructor(env: Environment) {
    this.#env = env;
  }

  start(script: string, cwd: string, added?: Environment): ShellCommand {
    const command = new ShellCommand(script, cwd, { ...this.#env, ...added });
    this.#groups = [...this.#groups.filter((group) => group.alive()), command.group];
    return command;
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.#groups.map((group) => group.stop()));
  }
}
