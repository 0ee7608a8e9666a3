import { Readable, Writable } from 'node:stream';
import { serveAcp } from '../../host/acp/serve.ts';
import { EXIT, type SessionFlags } from '../options.ts';

export async function acp(flags: SessionFlags): Promise<number> {
  const { stdin, stdout, stderr, env } = process;
  if (stdin.isTTY)
    stderr.write('baton: waiting for an editor. Put `baton acp` in its agent settings. Ctrl+C ends this.\n');
  await serveAcp({ input: Readable.toWeb(stdin), output: Writable.toWeb(stdout), flags, env });
  return EXIT.done;
}
