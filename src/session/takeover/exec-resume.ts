import { Readable } from 'node:stream';
import { execa } from 'execa';
import { UserError } from '../../system/errors.ts';
import type { Launch, LaunchEnding } from '../../protocol/history.ts';
import { gatedOnTerminal, MISSING_FD } from '../../system/process/gate.ts';
import { namedOnExit, reapTakeoverOnExit } from '../../system/process/reaper.ts';

/** The terminal sends these to baton as well as to the child, which is the one that they are meant for. */
const KEYBOARD_SIGNALS = ['SIGINT', 'SIGQUIT'] as const;

/** Runs another agent in this process's terminal, which nothing else may be using, until it exits. */
export async function execResume(
  launch: Launch,
  env: NodeJS.ProcessEnv,
  cancelSignal?: AbortSignal,
): Promise<LaunchEnding> {
  const ignore = (): void => {};
  for (const signal of KEYBOARD_SIGNALS) process.on(signal, ignore);
  try {
    const gate = new Readable({ read() {} });
    const agent = execa('/bin/sh', gatedOnTerminal(launch.command, launch.args, launch.input), {
      cwd: launch.cwd,
      // What the user detaches from inside it is theirs, as it would be without baton.
      env: namedOnExit({ ...env, ...launch.env, PWD: launch.cwd }),
      extendEnv: false,
      stdio: ['inherit', 'inherit', 'inherit', 'pipe', [gate, 'pipe']],
      stripFinalNewline: false,
      reject: false,
      cancelSignal,
    });
    if (agent.pid !== undefined) agent.once('exit', reapTakeoverOnExit(agent.pid));
    gate.push('\n');
    gate.push(null);
    const { exitCode, signal, originalMessage, stdio } = await agent;
    if (stdio[MISSING_FD] || (exitCode === undefined && signal === undefined)) {
      throw new UserError(
        `Could not start ${launch.command}: ${originalMessage || 'there is no such program'}. Check that it runs from your shell.`,
      );
    }
    return { exitCode, signal };
  } finally {
    for (const signal of KEYBOARD_SIGNALS) process.off(signal, ignore);
  }
}
