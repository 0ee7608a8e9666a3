import { constants } from 'node:os';
import type { Agent } from '../../protocol/agent.ts';
import { inertJson } from '../../system/text.ts';
import { locatePaths } from '../../config/paths.ts';
import { ClientHub } from '../../host/hub.ts';
import { SessionServer } from '../../host/server.ts';
import { log } from '../../system/log.ts';
import { lazyHistory } from '../lazy-history.ts';
import { type AgentOptions, openAgent } from '../open-agent.ts';
import { EXIT } from '../options.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Keeps an agent open until `drive` resolves to an exit code or it is told to stop, and then closes it in order. Unless it
 * is a sub-agent, other clients can find and join it meanwhile, but they do not keep it alive.
 */
export async function serve(
  options: Omit<AgentOptions, 'env' | 'cwd' | 'history'>,
  drive: (agent: Agent) => Promise<number>,
): Promise<number> {
  const stopped = Promise.withResolvers<number>();
  for (const signal of SIGNALS) process.once(signal, () => stopped.resolve(128 + constants.signals[signal]));
  // Progress that nobody reads any more is no reason to drop the work.
  process.stderr.on('error', () => {});
  const history = lazyHistory();
  const { env } = process;
  const hub = new ClientHub();
  const client = hub.connect(options.emit);
  const server = options.child
    ? undefined
    : new SessionServer(hub, locatePaths(env), env, async (how) => {
        if (how === 'stop') stopped.resolve(EXIT.interrupted);
        return how !== 'stop';
      });
  // A script must run even where no socket can be made.
  await server?.listen().catch((error: unknown) => log('socket', { error }));
  let agent: Agent | undefined;
  try {
    const { emit, terminal, clients } = hub;
    agent = await openAgent({
      ...options,
      emit,
      terminal,
      clients,
      env,
      cwd: process.cwd(),
      history: history.open,
    });
    hub.serve(agent);
    return await Promise.race([drive(client), stopped.promise]);
  } finally {
    server?.withdraw();
    hub.abandonLaunches();
    await agent?.close();
    await history.close();
    await server?.close({ reason: 'stopped' });
  }
}

export function printJsonLine(value: unknown): void {
  process.stdout.write(`${inertJson(value)}\n`);
}
