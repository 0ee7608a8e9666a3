import { execa, type Options } from 'execa';
import { inject, onTestFinished, vi } from 'vitest';
import { selfCommand } from '../../src/system/program.ts';
import { stopHosts } from './hosts.ts';
import { type Script, startModel } from './model-server.ts';
import { createTempHome } from './temp-home.ts';

export type Sandbox = ReturnType<typeof createSandbox>;

/** A temporary home and workspace with a bare environment, removed when the test ends. */
export function createSandbox() {
  const { remove, ...temp } = createTempHome('baton-test-');
  const { env, workspace } = temp;
  // With a code cache of its own, each test would have all of baton compiled again.
  env.XDG_CACHE_HOME = inject('cacheHome');
  onTestFinished(async () => {
    // A session with work outlives its terminal.
    await stopHosts(env);
    // One that is ending by itself may still be writing.
    await vi.waitFor(remove, 10_000);
  });

  return {
    ...temp,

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
