import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { OptionsInit } from 'got';
import { UserError } from './errors.ts';

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** The proxy that the usual variables name for this URL. This machine's own servers are always reached directly. */
export function proxyFor(
  url: URL,
  env: NodeJS.ProcessEnv,
): { variable: string; address: string } | undefined {
  if (LOOPBACK.test(url.hostname) || isExempt(url, env.no_proxy || env.NO_PROXY || '')) return undefined;
  const names = [`${url.protocol.slice(0, -1)}_proxy`, 'all_proxy'].flatMap((name) => [
    name,
    name.toUpperCase(),
  ]);
  for (const variable of names) {
    const value = env[variable]?.trim();
    if (value) return { variable, address: value.includes('://') ? value : `http://${value}` };
  }
  return undefined;
}

/** What makes got go through the proxy, if one applies. */
export async function proxyOptions(
  url: URL,
  env: NodeJS.ProcessEnv,
): Promise<Pick<OptionsInit, 'agent' | 'request'>> {
  const proxy = proxyFor(url, env);
  if (!proxy) return {};
  if (!/^https?:/i.test(proxy.address) || !URL.canParse(proxy.address)) {
    throw new UserError(
      `${proxy.variable} must be an http or https URL. Change it, or add ${url.hostname} to NO_PROXY.`,
    );
  }
  if (url.protocol === 'http:') return { request: forwardedBy(new URL(proxy.address)) };
  // It is CommonJS, so once bundled it has only a default export.
  const { HttpsProxyAgent } = (await import('https-proxy-agent')).default;
  return { agent: { https: new HttpsProxyAgent(proxy.address) } };
}

/** Proxies seldom allow a tunnel to port 80. http-proxy-agent does this too, but under got it sends the headers twice. */
function forwardedBy({ protocol, origin, username, password }: URL): OptionsInit['request'] {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return (url, options) =>
    (protocol === 'https:' ? secureRequest : plainRequest)(origin, {
      ...options,
      path: url.origin + url.pathname + url.search,
      headers: {
        ...options.headers,
        host: url.host,
        ...(username && { 'proxy-authorization': `Basic ${login}` }),
      },
    });
}

function isExempt(url: URL, list: string): boolean {
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const names = [`.${url.hostname}`, `.${url.hostname}:${port}`];
  return list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .some((entry) => entry === '*' || names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, '.'))));
}
