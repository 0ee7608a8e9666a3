import { randomUUID } from 'node:crypto';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { type CallReply, mcpServerFor } from '../../../agents/bridge/mcp-server.ts';
import { locatePaths } from '../../../config/paths.ts';
import { openHistory } from '../../../index/history.ts';
import type { Fields } from '../../../system/fields.ts';
import { historyTools } from '../../../index/tools.ts';
import { openMemory } from '../../../memory/memory.ts';
import { memoryTools } from '../../../memory/tools.ts';
import { messageOf, UsageError } from '../../../system/errors.ts';
import type { SessionRef } from '../../../protocol/history.ts';
import { oneLine } from '../../../system/text.ts';
import { isParallel, type PlannedCall, planCall } from '../../../engine/calls/planned-call.ts';
import { CallOrder } from '../../../engine/calls/call-order.ts';
import { EXIT, type SessionFlags } from '../../options.ts';
import { standaloneToolContext } from '../../../tools/standalone-context.ts';
import { Caller, serverSettings } from './caller.ts';
import { sessionTools } from './session-tools.ts';

const AT_A_TERMINAL = `This is an MCP server, for another agent to start. Ctrl+D ends it. To add it:
  claude mcp add --scope user baton -- baton mcp serve
  codex mcp add baton -- baton mcp serve`;

/** Serves tools on stdio, until stdin closes. Whether to ask before a call is the business of the agent that makes it. */
export async function serve({ sessions, ...flags }: SessionFlags & { sessions?: boolean }): Promise<number> {
  if (!sessions && Object.keys(flags).length > 0)
    throw new UsageError(
      'These flags limit the sessions that a client can use. Add --sessions, or leave them out.',
    );
  const { env, stdin, stdout } = process;
  const workspace = process.cwd();
  const paths = locatePaths(env);
  const place = { env, paths, workspace };
  const settings = await serverSettings(flags);
  const { memory } = settings;
  const history = openHistory(paths, env);
  let asker: SessionRef | undefined;
  const closing = new AbortController();
  const forSessions = sessions ? sessionTools(new Caller(flags, settings), closing.signal) : [];
  const tools = [
    ...historyTools({
      history: async () => history,
      get current() {
        return asker;
      },
    }),
    ...(memory ? memoryTools({ memory: () => openMemory({ ...place, ...memory }) }) : []),
    ...forSessions,
  ];
  // Two, so that saving a note does not queue behind a wait.
  const orders = { stored: new CallOrder(), live: new CallOrder() };
  const server = mcpServerFor({
    tools,
    call(name, args, signal, meta) {
      asker = askerOf(meta, env);
      const planned = planCall({ id: randomUUID(), name, args }, tools, workspace);
      const order = forSessions.some((tool) => tool.name === name) ? orders.live : orders.stored;
      return order.run(isParallel(planned), signal, () => run(planned, workspace, signal));
    },
  });
  server.onerror = (error) => warn(`A message was not understood: ${oneLine(messageOf(error), 200)}`);
  const closed = new Promise<void>((resolve) => (server.onclose = resolve));
  if (stdin.isTTY) warn(AT_A_TERMINAL);

  await server.connect(new StdioServerTransport(stdin, stdout));
  await Promise.race([finished(stdin).catch(() => {}), closed]);
  // The SDK hands on a request, and sends its answer, some promises later.
  await setImmediate();
  closing.abort();
  // A script that has sent its requests is owed the answers, even if a first index comes before them.
  await Promise.all([orders.stored.settled(), orders.live.settled()]);
  await setImmediate();
  await server.close();
  await history.close();
  return EXIT.done;
}

/** The session that asks is no past one. Codex names it with each call, and Claude Code when it starts a server. */
function askerOf({ threadId }: Fields, env: NodeJS.ProcessEnv): SessionRef | undefined {
  if (typeof threadId === 'string') return { agent: 'codex', id: threadId };
  return env.CLAUDE_CODE_SESSION_ID ? { agent: 'claude', id: env.CLAUDE_CODE_SESSION_ID } : undefined;
}

async function run(planned: PlannedCall, workspace: string, signal: AbortSignal): Promise<CallReply> {
  if ('problem' in planned) return { output: planned.problem, failed: true };
  signal.throwIfAborted();
  const { output, status } = await planned.prepared.run(
    standaloneToolContext(workspace, signal, planned.call.id),
  );
  return { output, failed: status !== 'ok' };
}

function warn(text: string): void {
  process.stderr.write(`${text}\n`);
}
