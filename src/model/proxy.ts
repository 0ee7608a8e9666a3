import type { Agent } from 'node:http';
import { UserError } from '../protocol/errors.ts';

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

export async function proxyAgent(url: URL, env: NodeJS.ProcessEnv): Promise<Agent | undefined> {
  const proxy = proxyFor(url, env);
  if (!proxy) return undefined;
  if (!/^https?:/i.test(proxy.address) || !URL.canParse(proxy.address)) {
    throw new UserError(
      `${proxy.variable} must be an http or https URL. Change it, or add ${url.hostname} to NO_PROXY.`,
    );
  }
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy.address)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy.address);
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
