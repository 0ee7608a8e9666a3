import { constants } from 'node:os';
import type { Agent } from '../../protocol/agent.ts';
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
  const agent = await openAgent({ ...options, env: process.env, cwd: process.cwd(), history: history.open });
  try {
    return await Promise.race([drive(agent), signalled]);
  } finally {
    await agent.close();
    await history.close();
  }
}

export function printJsonLine(value: unknown): void {
  // These two are legal in JSON, but some line readers split on them.
  const line = JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
  process.stdout.write(`${line}\n`);
}
