const TIMEOUT_MS = 3000;
const MAX_BYTES = 64 * 1024 * 1024;

/** The NUL-separated output of a short look-up. Nothing if it fails or takes too long. */
export async function probe(
  [program = '', ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<string[] | undefined> {
  const { execa } = await import('execa');
  try {
    const { stdout } = await execa(program, args, {
      cwd,
      env,
      extendEnv: false,
      stdin: 'ignore',
      stripFinalNewline: false,
      cleanup: false,
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_BYTES,
    });
    return (stdout.endsWith('\0') ? stdout.slice(0, -1) : stdout).split('\0');
  } catch {
    return undefined;
  }
}
