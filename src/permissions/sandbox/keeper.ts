// A process that lives in the sandbox's network for a whole session, so that one command reaches another's server.
// It hands sockets to baton and back, and does the last sweep if baton is killed.
import { rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { SandboxScope } from './scan.ts';
import { splice } from './splice.ts';

export type KeeperRequest =
  /** Answered with a `KeeperReply`, and the listening socket unless the port is taken. */
  | { type: 'listen'; port: number }
  /** Comes with a socket, to be joined to a server inside. */
  | { type: 'connect'; port: number; host: string }
  /** Empty while no command runs. */
  | { type: 'watch'; watched?: { scope: SandboxScope; known: string[] } };

export interface KeeperReply {
  pid: number;
}

/** By then the reaper has killed the commands. */
const REAPED_MS = 1500;

const [folder = ''] = process.argv.slice(2);
let watched: { scope: SandboxScope; known: string[] } | undefined;

process.on('message', (request: KeeperRequest, socket) => {
  if (request.type === 'watch') watched = request.watched;
  if (request.type === 'connect' && socket)
    splice(socket as Socket, connect({ ...request, allowHalfOpen: true }));
  if (request.type !== 'listen') return;
  const reply: KeeperReply = { pid: process.pid };
  const server = createServer().on('error', () => process.send?.(reply));
  server.listen(request.port, '127.0.0.1', () => process.send?.(reply, server, {}, () => server.close()));
});

process.on('disconnect', async () => {
  try {
    if (!watched) return;
    const { appearedSince, setAside } = await import('./scan.ts');
    await delay(REAPED_MS);
    const fresh = await appearedSince(new Set(watched.known), watched.scope);
    if (fresh.length > 0) await setAside(fresh, watched.scope);
  } finally {
    await rm(folder, { recursive: true, force: true }).finally(() => process.exit());
  }
});
