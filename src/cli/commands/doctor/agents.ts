import { execa } from 'execa';
import { oneLine } from '../../../system/text.ts';
import { AGENTS } from '../../../registry/agents.ts';
import type { AgentDescriptor } from '../../../registry/descriptor.ts';
import { isOnPath } from '../../../system/program.ts';
import type { Check, Finding } from './check.ts';

const TIMEOUT_MS = 15_000;
const OTHERS = AGENTS.filter(({ name }) => name !== 'baton');

export const agentsCheck: Check = {
  name: 'Agents',
  run: ({ env }) => Promise.all(OTHERS.map((agent) => examine(agent, env))),
};

export async function examine(
  { label, command, install }: AgentDescriptor,
  env: NodeJS.ProcessEnv,
  timeout = TIMEOUT_MS,
): Promise<Finding> {
  if (!(await isOnPath(command, env)))
    return { status: 'note', text: `${label} is not installed: ${install}`, missing: label };
  const options = {
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout,
    killSignal: 'SIGKILL',
  } as const;
  const { failed, timedOut, stdout, stderr } = await execa(command, ['--version'], options);
  if (timedOut) {
    const slow = `"${command} --version" took over ${timeout / 1000} seconds`;
    return {
      status: 'note',
      text: `${label} is installed, but ${slow}. The machine may be busy: try again.`,
    };
  }
  if (failed) {
    const lines = stderr.trim().split('\n');
    const cause = oneLine(lines.find((line) => /^\w*error\b/i.test(line)) ?? lines[0] ?? '', 200);
    return {
      status: 'problem',
      text: `"${command} --version" fails. Install it again: ${install}\n${cause}`.trim(),
    };
  }
  // Without a terminal, pi prints its version on stderr.
  const printed = stdout || stderr;
  return { status: 'ok', text: `${label} ${/\d+\.\d+\S*/.exec(printed)?.[0] ?? oneLine(printed)}` };
}
