import { constants } from 'node:os';
import type { Agent } from '../../protocol/agent.ts';
import { inertJson } from '../../system/text.ts';
import { openInProcess } from '../../host/in-process.ts';
import { lazyHistory } from '../lazy-history.ts';
import { type AgentOptions, openAgent } from '../open-agent.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Keeps an agent open until `drive` resolves to an exit code or a signal comes, and then closes it in order. */
export async function serve(
  options: Omit<AgentOptions, 'env' | 'cwd' | 'history'>,
  drive: (agent: Agent) => Promise<number>,
): Promise<number> {
  const signalled = new Promise<number>((resolve) => {
    for (const signal of SIGNALS) process.once(signal, () => resolve(128 + constants.signals[signal]));
  });
  // Progress that nobody reads any more is no reason to drop the work.
  process.stderr.on('error', () => {});
  const history = lazyHistory();
  const agent = await openInProcess(
    (emit, terminal) =>
      openAgent({ ...options, emit, terminal, env: process.env, cwd: process.cwd(), history: history.open }),
    options.emit,
  );
  try {
    return await Promise.race([drive(agent), signalled]);
  } finally {
    await agent.close();
    await history.close();
  }
}

export function printJsonLine(value: unknown): void {
  process.stdout.write(`${inertJson(value)}\n`);
}
