import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import { request as secureRequest } from 'node:https';
import { BlockList, connect, isIP, type Socket } from 'node:net';
import { messageOf } from '../../system/errors.ts';
import { proxyFor } from '../../system/proxy.ts';
import { splice } from './splice.ts';

/** This machine, and the addresses at which clouds hand out credentials. */
const LOCAL = new BlockList();
LOCAL.addSubnet('0.0.0.0', 8);
LOCAL.addSubnet('127.0.0.0', 8);
LOCAL.addSubnet('169.254.0.0', 16);
LOCAL.addSubnet('::', 127, 'ipv6');
LOCAL.addSubnet('fe80::', 10, 'ipv6');
LOCAL.addAddress('fd00:ec2::254', 'ipv6');

export interface ProxyOptions {
  allowed(): string[];
  onRefused(host: string): void;
  env: NodeJS.ProcessEnv;
}

/** `*.example.com` takes in every subdomain, and an entry with no port takes in every port. */
export function isAllowed(domains: string[], hostname: string, port: number): boolean {
  return domains.some((domain) => {
    const [name = '', only] = domain.split(':');
    const fits = name.startsWith('*.') ? hostname.endsWith(name.slice(1)) : hostname === name;
    return fits && (only === undefined || Number(only) === port);
  });
}

/** The sandbox's one way out: an HTTP proxy that connects only to the allowed domains. */
export function createProxy({ allowed, onRefused, env }: ProxyOptions): Server {
  async function dial(url: URL, usualPort: number): Promise<Socket> {
    const { hostname } = url;
    const port = Number(url.port || usualPort);
    if (!isAllowed(allowed(), hostname, port)) {
      onRefused(`${hostname}:${port}`);
      throw new Error(`${hostname}:${port} is not in sandbox.allowed_domains`);
    }
    const upstream = proxyFor(url, env);
    if (upstream) return tunnel(new URL(upstream.address), `${hostname}:${port}`);
    const found = await lookup(hostname, { all: true });
    const meantLocal = isIP(hostname) || hostname === 'localhost';
    const addresses = found.filter(
      ({ address, family }) => meantLocal || !LOCAL.check(address, family === 6 ? 'ipv6' : 'ipv4'),
    );
    if (addresses.length === 0) throw new Error(`${hostname} leads to a local address`);
    // The addresses that were checked are the ones used: a second look-up could give others.
    const socket = connect({
      host: hostname,
      port,
      autoSelectFamily: true,
      lookup: (_name, _options, done) => done(null, addresses),
    });
    await once(socket, 'connect');
    return socket;
  }

  const explain = (error: unknown): string => `baton's sandbox: ${messageOf(error)}\n`;
  return createServer({ requestTimeout: 0 }, async (incoming, response) => {
    try {
      const url = new URL(incoming.url ?? '');
      const socket = await dial(url, 80);
      const headers = { ...incoming.headers, host: url.host, connection: 'close' };
      const options = { method: incoming.method, headers, createConnection: () => socket };
      const outgoing = request(url, options, (answer) => {
        response.writeHead(Math.max(answer.statusCode ?? 502, 200), answer.rawHeaders);
        answer.on('error', () => response.destroy()).pipe(response);
      });
      response.on('close', () => socket.destroy());
      incoming.pipe(outgoing.on('error', () => response.destroy()));
    } catch (error) {
      response.writeHead(403).end(explain(error));
    }
  }).on('connect', async ({ url }, client, head) => {
    client.on('error', () => client.destroy());
    try {
      const socket = await dial(new URL(`https://${url}`), 443);
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      socket.write(head);
      splice(client, socket);
    } catch (error) {
      client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${explain(error)}`);
    }
  });
}

/** Goes through the proxy that the user's own environment names. */
async function tunnel({ protocol, origin, username, password }: URL, path: string): Promise<Socket> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const headers = { host: path, ...(username && { 'proxy-authorization': `Basic ${login}` }) };
  const asking = (protocol === 'https:' ? secureRequest : request)(origin, {
    method: 'CONNECT',
    path,
    headers,
  });
  const [{ statusCode }, socket] = await once(asking.end(), 'connect');
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`your proxy answered ${statusCode}`);
}
