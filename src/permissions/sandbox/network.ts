import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { UserError } from '../../system/errors.ts';
import { entryPath } from '../../system/program.ts';
import type { KeeperReply, KeeperRequest } from './keeper.ts';
import { createProxy, type ProxyOptions } from './proxy.ts';
import { splice } from './splice.ts';

/** A row of /proc/net/tcp or tcp6 in the state LISTEN. */
const LISTENING = /^ *\d+: (\w+):(\w{4}) \w+:0000 0A /gm;
const MAX_PUBLISHED = 64;

export interface NetworkOptions extends ProxyOptions {
  /** Absent on macOS, where the sandbox shares the machine's loopback. */
  bwrap?: string;
  /** The keeper removes it as it ends. */
  folder: string;
  onPortTaken(port: number): void;
}

/** A session's private network, with a proxy leading out and its servers published on the machine's loopback. */
export class SandboxNetwork {
  /** The process whose namespaces commands join. */
  pid = 0;
  proxyUrl = '';
  readonly #options: NetworkOptions;
  readonly #keeper: ChildProcess;
  readonly #exits = new Map<number, Server>();
  readonly #published = new Map<number, Server>();
  readonly #clients = new Set<Socket>();

  constructor(options: NetworkOptions) {
    this.#options = options;
    const { bwrap, folder } = options;
    const unshare = bwrap ? [bwrap, '--unshare-user', '--unshare-net', '--dev-bind', '/', '/'] : [];
    const [program = '', ...args] = [...unshare, process.execPath, entryPath('sandbox-keeper'), folder];
    // Not through execa, whose messages cannot carry sockets.
    this.#keeper = spawn(program, args, {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    }).on('error', () => {});
  }

  get isUp(): boolean {
    return this.#keeper.connected;
  }

  async open(): Promise<void> {
    const proxy = createProxy(this.#options);
    this.proxyUrl = `http://127.0.0.1:${await this.#exit(0, (client) => proxy.emit('connection', client))}`;
    if (!this.#options.bwrap) return;
    // Clients of databases and the like know nothing of proxies.
    for (const domain of this.#options.allowed()) {
      const [, host, port] = /^(localhost|127\.0\.0\.1):(\d+)$/.exec(domain) ?? [];
      if (!port) continue;
      await this.#exit(Number(port), (client) => {
        if (this.#options.allowed().includes(domain)) splice(client, connect(Number(port), host));
        else client.destroy();
      });
    }
  }

  send(request: KeeperRequest, socket?: Socket): void {
    this.#keeper.send(request, socket, (error) => error && socket?.destroy());
  }

  /** Makes the ports on the machine's loopback match those on which something listens inside. */
  async publish(): Promise<void> {
    if (!this.#options.bwrap) return;
    const tables = await Promise.all(
      ['tcp6', 'tcp'].map((name) => readFile(`/proc/${this.pid}/net/${name}`, 'utf8').catch(() => '')),
    );
    const inside = new Map<number, string>();
    for (const [, address = '', port = ''] of tables.join('').matchAll(LISTENING))
      inside.set(parseInt(port, 16), /^0{24}01000000$|^0{32}$/.test(address) ? '::1' : '127.0.0.1');
    for (const [port, server] of this.#published) {
      if (inside.has(port)) continue;
      server.close();
      this.#published.delete(port);
    }
    for (const [port, host] of inside) {
      if (!this.isUp || this.#published.size >= MAX_PUBLISHED) return;
      if (this.#exits.has(port) || this.#published.has(port)) continue;
      const server = createServer({ pauseOnConnect: true }, (socket) =>
        this.send({ type: 'connect', port, host }, socket),
      );
      server.on('error', () => this.#options.onPortTaken(port)).listen(port, '127.0.0.1');
      this.#published.set(port, server);
    }
  }

  async close(): Promise<void> {
    for (const server of [...this.#exits.values(), ...this.#published.values()]) server.close();
    for (const client of this.#clients) client.destroy();
    if (!this.isUp) return;
    const ended = once(this.#keeper, 'exit');
    this.#keeper.disconnect();
    await ended;
  }

  /** Listens on a port inside, and serves it from here. */
  async #exit(wanted: number, serve: (client: Socket) => void): Promise<number | undefined> {
    const server = await new Promise<Server | undefined>((resolve, reject) => {
      const fail = (): void =>
        reject(new UserError("The sandbox's network did not start. Run baton doctor."));
      this.#keeper.once('disconnect', fail).once('message', ({ pid }: KeeperReply, handle) => {
        this.#keeper.off('disconnect', fail);
        this.pid = pid;
        resolve(handle as Server | undefined);
      });
      this.send({ type: 'listen', port: wanted });
    });
    if (!server) return undefined;
    const { port } = server.address() as AddressInfo;
    this.#exits.set(port, server);
    server.on('connection', (client) => {
      this.#clients.add(client.on('close', () => this.#clients.delete(client)));
      serve(client);
    });
    return port;
  }
}
