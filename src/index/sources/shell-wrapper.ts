const SHELL = /^(\/usr|\/usr\/local|\/opt\/homebrew)?(\/bin\/)?(ba|z|da)?sh$/;

/** Codex runs every command as `bash -lc SCRIPT`. This is the script, if the words are that and no more. */
export function wrappedScript(words: unknown): string | undefined {
  if (!Array.isArray(words) || words.length !== 3) return undefined;
  const [shell, flag, script]: unknown[] = words;
  const isWrapper = SHELL.test(String(shell)) && (flag === '-c' || flag === '-lc');
  return isWrapper && typeof script === 'string' ? script : undefined;
}
