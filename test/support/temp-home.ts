import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { copySampleHistories } from './sample-histories.ts';

export type TempHome = ReturnType<typeof createTempHome>;

/** A temporary home and workspace with a bare environment. The demo uses it too, so it knows no test runner. */
export function createTempHome(prefix: string) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  const home = join(root, 'home');
  const workspace = join(root, 'workspace');
  const bin = join(root, 'bin');
  for (const folder of [home, workspace, bin]) mkdirSync(folder);
  // Node's own folder stays off PATH: agents installed with `npm i -g` live there too.
  symlinkSync(process.execPath, join(bin, 'node'));

  const env: Record<string, string> = {
    HOME: home,
    PATH: `${bin}:/usr/bin:/bin`,
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    TERM: 'xterm-256color',
  };

  /** Writes a file, by absolute path or relative to the workspace, and returns its absolute path. */
  function write(path: string, content: string | Uint8Array, mode?: number) {
    const file = resolve(workspace, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  return {
    root,
    home,
    workspace,
    env,
    write,
    read: (path: string) => readFileSync(resolve(workspace, path), 'utf8'),
    copyHistories: () => copySampleHistories(home),

    /** Puts a program on PATH. `source` is a Node script unless it brings its own `#!` line. */
    standIn: (name: string, source: string) =>
      write(join(bin, name), source.startsWith('#!') ? source : `#!/usr/bin/env node\n${source}`, 0o755),

    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}
