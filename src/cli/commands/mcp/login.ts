import { createInterface } from 'node:readline';
import { describeSignOut, PASTE_ADDRESS, WRONG_ADDRESS } from '../../../extensions/mcp/command.ts';
import { launchOf, type McpEntry, type McpLaunch } from '../../../extensions/mcp/load.ts';
import { signIn, signOut } from '../../../extensions/mcp/oauth/sign-in.ts';
import type { ServerOptions } from '../../../extensions/mcp/server.ts';
import { inert, oneLine } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { findServers, probe } from './probe.ts';

const say = (text: string): void => void process.stdout.write(`${inert(text)}\n`);

export async function login(name: string, flags: { trust?: boolean; browser: boolean }): Promise<number> {
  const { entry, launch, options } = await serverNamed(name, flags);
  const input = createInterface({ input: process.stdin, output: process.stdout });
  const lines = input[Symbol.asyncIterator]();
  await signIn(launch, options.env, {
    browser: flags.browser,
    show: (url) => say(`Sign in to ${oneLine(name)} at:\n\n${url}\n`),
    async paste(again) {
      say(again ? WRONG_ADDRESS : PASTE_ADDRESS.replace('. ', '.\n'));
      const line = await lines.next();
      // Ctrl+C ends a terminal's input. Without a terminal, the browser may still answer.
      return line.done && !process.stdin.isTTY ? new Promise(() => {}) : line.value;
    },
  }).finally(() => input.close());
  const { ok, brief } = await probe(entry, options);
  say(`Signed in.\n${ok ? '✓' : '✗'} ${brief}`);
  return ok ? EXIT.done : EXIT.failed;
}

export async function logout(name: string, flags: { trust?: boolean }): Promise<number> {
  const { launch, options } = await serverNamed(name, flags);
  say(describeSignOut(name, await signOut(launch, options.env)));
  return EXIT.done;
}

async function serverNamed(
  name: string,
  flags: { trust?: boolean },
): Promise<{ entry: McpEntry; launch: McpLaunch; options: ServerOptions }> {
  const { entries, options } = await findServers(name, flags);
  const entry = entries[0]!;
  return { entry, launch: launchOf(entry, options.cwd, options.env), options };
}
