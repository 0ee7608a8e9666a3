import { execa } from 'execa';

/** Terminals drop a longer sequence without a word. This is what 100,000 bytes of base64 hold. */
const MAX_SEQUENCE_BYTES = 74_000;
const PROGRAM_TIMEOUT_MS = 2000;

type Program = [command: string, ...args: string[]];

/** Copies by the surest means there is, and says which: only a program can confirm that it worked. */
export async function copyReply(
  text: string,
  env: NodeJS.ProcessEnv,
  write: (sequence: string) => void,
): Promise<string> {
  for (const program of clipboardPrograms(env)) {
    if (await accepts(program, text, env)) return `Copied the last reply with ${program[0]}.`;
  }
  // By default tmux ignores OSC 52 from a program, but sends its own for a buffer.
  if (env.TMUX && (await accepts(['tmux', 'load-buffer', '-w', '-'], text, env))) {
    return "Copied the last reply to tmux's buffer, and to the clipboard if the terminal allows it.";
  }
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_SEQUENCE_BYTES) {
    return 'Not copied: the reply is too long for the terminal, and no clipboard program took it. /export saves it.';
  }
  write(`\x1b]52;c;${bytes.toString('base64')}\x07`);
  return 'Asked the terminal to copy the last reply. If nothing pastes, allow OSC 52 there, or use /export.';
}

function clipboardPrograms(env: NodeJS.ProcessEnv): Program[] {
  const programs: Program[] = [];
  // Over SSH this machine's clipboard is not the user's, though a forwarded X display is.
  if (!env.SSH_CONNECTION && process.platform === 'darwin') programs.push(['pbcopy']);
  if (!env.SSH_CONNECTION && env.WAYLAND_DISPLAY) programs.push(['wl-copy']);
  if (env.DISPLAY) programs.push(['xclip', '-selection', 'clipboard'], ['xsel', '--clipboard', '--input']);
  return programs;
}

async function accepts([command, ...args]: Program, input: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  // Some leave a process behind to serve the selection, which would hold a pipe open.
  const { failed } = await execa(command, args, {
    input,
    env,
    extendEnv: false,
    stdout: 'ignore',
    stderr: 'ignore',
    timeout: PROGRAM_TIMEOUT_MS,
    reject: false,
  });
  return !failed;
}
