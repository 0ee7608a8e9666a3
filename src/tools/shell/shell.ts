import type { Confinement } from '../../protocol/tool.ts';
import type { Environment, ProcessGroup } from '../../system/process/group.ts';
import { ShellCommand } from './command.ts';

/** Starts a session's commands, and remembers them for as long as anything they started is running. */
export class Shell {
  readonly #env: Environment;
  #groups: ProcessGroup[] = [];

  constructor(env: Environment) {
    this.#env = env;
  }

  start(script: string, cwd: string, added?: Environment, sandbox?: Confinement): ShellCommand {
    const command = new ShellCommand(script, cwd, { ...this.#env, ...added }, sandbox);
    this.#groups = [...this.#groups.filter((group) => group.alive()), command.group];
    return command;
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.#groups.map((group) => group.stop()));
  }
}
