import { execFile } from 'node:child_process';

const TIMEOUT_MS = 3000;
const MAX_BYTES = 64 * 1024 * 1024;

/** The NUL-separated output of a short look-up. Nothing if it fails or takes too long. */
export function probe(
  [program = '', ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<string[] | undefined> {
  const options = { cwd, env, timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES };
  return new Promise<string[] | undefined>((resolve) => {
    execFile(program, args, options, (error, stdout) =>
      resolve(error ? undefined : (stdout.endsWith('\0') ? stdout.slice(0, -1) : stdout).split('\0')),
    );
  }).catch(() => undefined);
}
