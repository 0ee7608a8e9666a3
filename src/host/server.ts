import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { adoptLogin } from '../config/environment.ts';
import type { Paths } from '../config/paths.ts';
import type { Agent } from '../protocol/agent.ts';
import { type Command, type CommandOf, requestSchema } from '../protocol/command.ts';
import type { AgentEvent, EventOf } from '../protocol/event.ts';
import type { LeaveKind } from '../protocol/live.ts';
import { splitLines } from '../system/lines.ts';
import { log } from '../system/log.ts';
import type { ClientHub } from './hub.ts';
import { Registry, type RegistryEntry } from './registry.ts';
import { newSocketPath } from './socket-path.ts';
import { summarize } from './summary.ts';

/** A client that is stopped reads nothing. Past this it is dropped, and gets a snapshot when it comes back. */
const MAX_BACKLOG_BYTES = 128 * 1024 * 1024;
/** A run of quick calls changes the activity faster than anyone reads it. */
const PUBLISH_MS = 100;

/** A client has gone. Resolves to whether the session goes on. */
type OnLeave = (how: LeaveKind, hello: CommandOf<'hello'> | undefined) => Promise<boolean>;

/** Makes a session known to other processes, and lets them in through a socket. */
export class SessionServer {
  readonly #hub: ClientHub;
  readonly #env: NodeJS.ProcessEnv;
  readonly #onLeave: OnLeave;
  readonly #dataDir: string;
  readonly #registry: Registry;
  readonly #server: Server;
  readonly #streams = new Set<Duplex>();
  #published: RegistryEntry | undefined;
  #timer: NodeJS.Timeout | undefined;
  #path = '';
  #closing = false;

  constructor(hub: ClientHub, paths: Paths, env: NodeJS.ProcessEnv, onLeave: OnLeave) {
    this.#hub = hub;
    this.#env = env;
    this.#onLeave = onLeave;
    this.#dataDir = paths.dataDir;
    this.#registry = new Registry(paths);
    this.#server = createServer((socket) => this.admit(socket));
    hub.observe((event) => this.#follow(event));
  }

  async listen(): Promise<void> {
    this.#path = newSocketPath(this.#dataDir);
    await once(this.#server.listen(this.#path), 'listening');
  }

  /** A stream becomes a client with its first line. Until then it gets only `closed`. */
  admit(stream: Duplex, lines: AsyncIterable<string> = splitLines(stream)): void {
    this.#streams.add(stream);
    stream.on('error', () => {}).on('close', () => this.#streams.delete(stream));
    this.#serve(stream, lines).catch((error: unknown) => log('client', { error }));
  }

  /** From now on no command is taken, so a sender keeps its message for the next host. Call it while the lock is held. */
  withdraw(): void {
    this.#closing = true;
    clearTimeout(this.#timer);
    this.#server.close();
    if (this.#published) this.#registry.withdraw(this.#published);
  }

  async close(ending: Omit<EventOf<'closed'>, 'type'>): Promise<void> {
    if (!this.#closing) this.withdraw();
    await Promise.all([...this.#streams].map((stream) => sendClosed(stream, ending)));
  }

  async #serve(stream: Duplex, lines: AsyncIterable<string>): Promise<void> {
    let client: Agent | undefined;
    let hello: CommandOf<'hello'> | undefined;
    let hasLeft = false;
    const leave = async (how: LeaveKind): Promise<void> => {
      hasLeft = true;
      // Waits for the session to open, so that the client's commands reach it, or the client hears why it failed.
      await this.#hub.served;
      await client?.close();
      if (await this.#onLeave(how, hello)) await sendClosed(stream, { reason: 'left' });
    };
    try {
      for await (const line of lines) {
        const command = this.#closing || hasLeft ? undefined : parse(line, stream);
        if (!command) continue;
        client ??= this.#hub.connect((event) => write(stream, event), { isRemote: true });
        if (command.type === 'hello') hello = command;
        if (command.type === 'hello' && command.env) adoptLogin(this.#env, command.env);
        if (command.type === 'leave') await leave(command.how);
        else client.send(command);
      }
    } finally {
      if (client && !hasLeft) await leave('hang-up');
    }
  }

  #follow({ type }: AgentEvent): void {
    if (this.#closing || type === 'delta' || type === 'tool-progress') return;
    // At once, so that whoever finds the lock taken also finds the socket, and whoever hears of a question finds it listed.
    if (type === 'session' || type === 'question') this.#publish();
    else this.#timer ??= setTimeout(() => this.#publish(), PUBLISH_MS).unref();
  }

  #publish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { view } = this.#hub;
    if (!view.info) return;
    const { id, title, agent, workspace, worktree } = view.info;
    const last = this.#published;
    const entry = {
      id,
      title,
      agent,
      workspace,
      worktree: worktree?.name,
      ...summarize(view),
      socket: this.#path,
      pid: process.pid,
    };
    if (JSON.stringify({ ...entry, updatedAt: last?.updatedAt }) === JSON.stringify(last)) return;
    try {
      if (last && last.id !== id) this.#registry.withdraw(last);
      if (last?.id !== id) this.#registry.removeStaleSocket(id);
      this.#registry.publish((this.#published = { ...entry, updatedAt: Date.now() }));
    } catch (error) {
      // On a full disk the session itself says what is wrong. The next change tries again.
      log('registry', { error });
    }
  }
}

function parse(line: string, stream: Duplex): Command | undefined {
  try {
    return requestSchema.parse(JSON.parse(line));
  } catch {
    const text =
      'This session did not understand a command. It may be running an older baton: stop it, and resume it.';
    write(stream, {
      type: 'item',
      item: { type: 'info', id: 'unknown-command', at: Date.now(), level: 'error', text },
    });
    return undefined;
  }
}

function write(stream: Duplex, event: AgentEvent): void {
  if (stream.writableLength > MAX_BACKLOG_BYTES) stream.destroy();
  else if (stream.writable) stream.write(`${JSON.stringify(event)}\n`);
}

/** Does not wait for a client that has stopped reading. */
async function sendClosed(stream: Duplex, ending: Omit<EventOf<'closed'>, 'type'>): Promise<void> {
  if (!stream.writable) return;
  write(stream, { type: 'closed', ...ending });
  await once(stream.end(), 'finish', { signal: AbortSignal.timeout(1000) }).catch(() => {});
}
