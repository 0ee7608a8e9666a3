import { once } from 'node:events';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { entryPath } from '../../system/program.ts';
import type { StdioServer } from '../../protocol/driver.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { FOLDER_PREFIX, removeDeadSockets, SOCKET_NAME } from './dead-sockets.ts';
import { mcpServerFor, type ToolOffer } from './mcp-server.ts';

/** A socket's path holds 103 bytes on macOS, and a longer one is cut short without an error. */
const MAX_PARENT_BYTES = 70;

export interface ToolServer {
  /** What the agent starts to reach the tools. */
  launch: StdioServer;
  /** Whether the agent has ever connected. */
  wasReached(): boolean;
  close(): Promise<void>;
}

/** Serves one agent on a socket of its own, so a call needs no argument to say who makes it. */
export async function serveTools(name: string, offer: ToolOffer, parent = tmpdir()): Promise<ToolServer> {
  const clients = new Set<Socket>();
  let reached = false;
  const listener = createServer((socket) => {
    reached = true;
    const server = mcpServerFor(offer);
    const hangUp = (): void => void socket.destroy();
    clients.add(socket);
    socket.on('error', hangUp).on('close', () => {
      clients.delete(socket);
      void server.close();
    });
    server.onclose = hangUp;
    server.connect(new StdioServerTransport(socket, socket)).catch(hangUp);
  });
  let folder: string | undefined;

  async function close(): Promise<void> {
    listener.close();
    for (const socket of clients) socket.destroy();
    if (folder) await rm(folder, { recursive: true, force: true });
  }

  try {
    const base = Buffer.byteLength(parent) > MAX_PARENT_BYTES ? '/tmp' : parent;
    await removeDeadSockets(base);
    // Only its owner can enter the folder, so the socket is private from its first moment.
    folder = await mkdtemp(join(base, FOLDER_PREFIX));
    const path = join(folder, SOCKET_NAME);
    await once(listener.listen(path), 'listening');
    await chmod(path, 0o600);
    return {
      launch: { name, command: process.execPath, args: [entryPath('relay'), path], env: {} },
      wasReached: () => reached,
      close,
    };
  } catch (error) {
    await close();
    throw new UserError(
      `baton could not open a socket for its tools: ${messageOf(error)}. Set TMPDIR to a folder that you can write to.`,
    );
  }
}
