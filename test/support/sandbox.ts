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
import { execa, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { selfCommand } from '../../src/config/program.ts';
import { type Script, startModel } from './model-server.ts';
import { copySampleHistories } from './sample-histories.ts';

export type Sandbox = ReturnType<typeof createSandbox>;

/** A temporary home and workspace with a bare environment, removed when the test ends. */
export function createSandbox() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'baton-test-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

  const home = join(root, 'home');
  const workspace = join(root, 'workspace');
  const bin = join(root, 'bin');
  for (const folder of [home, workspace, bin]) mkdirSync(folder);
  // Node's own folder stays off PATH: agents installed with `npm i -g` live there too.
  symlinkSync(process.execPath, join(bin, 'node'));

  const env: Record<string, string> = {
    HOME: home,
    PATH: `${bin}:/usr/bin:/bin`,
    LANG: 'C.UTF-8',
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

    /** Starts a scripted model for this test and points `env` at it. */
    async useModel(script: Script) {
      const model = await startModel(script);
      onTestFinished(model.stop);
      Object.assign(env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` });
      return model;
    },

    /** Runs the built baton with no terminal. Await it for `{ exitCode, stdout, stderr }`; it never rejects. */
    run(args: string[], options: Options = {}) {
      const baton = selfCommand();
      const child = execa(baton.command, [...baton.args, ...args], {
        cwd: workspace,
        reject: false,
        extendEnv: false,
        ...(options.input === undefined && { stdin: 'ignore' }),
        ...options,
        env: { ...env, ...options.env },
      });
      onTestFinished(async () => {
        child.kill();
        await child;
      });
      return child;
    },
  };
}
