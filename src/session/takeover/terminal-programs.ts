import { basename } from 'node:path';
import { execa } from 'execa';
import { UserError } from '../../system/errors.ts';
import { isOnPath } from '../../system/program.ts';

/** Below this, two panes side by side are too narrow for an agent. */
const SIDE_BY_SIDE_COLUMNS = 160;

/** In the order tried, each with the arguments that come before the program that it is to run. */
const TERMINALS = new Map([
  ['x-terminal-emulator', ['-e']],
  ['gnome-terminal', ['--']],
  ['konsole', ['-e']],
  ['ghostty', ['-e']],
  ['kitty', []],
  ['alacritty', ['-e']],
  ['wezterm', ['start', '--']],
  ['xfce4-terminal', ['-x']],
  ['tilix', ['-e']],
  ['kgx', ['--']],
  ['foot', []],
  ['xterm', ['-e']],
]);

export interface Opener {
  command: string;
  /** The script's path goes after these. */
  args: string[];
  /** As in "Opened it in …". */
  place: string;
  /** Whether the process may last as long as its window. */
  stays?: boolean;
}

export async function findOpener(env: NodeJS.ProcessEnv): Promise<Opener> {
  if (env.TMUX) return tmuxPane(env);
  if (env.TERMINAL) return windowOf(env.TERMINAL);
  if (process.platform === 'darwin') {
    const app = env.TERM_PROGRAM === 'iTerm.app' ? 'iTerm' : 'Terminal';
    return { command: 'open', args: ['-a', app], place: `a new ${app} window` };
  }
  if (env.DISPLAY || env.WAYLAND_DISPLAY) {
    for (const command of TERMINALS.keys()) if (await isOnPath(command, env)) return windowOf(command);
  }
  throw new UserError(
    'There is no way to open another terminal. Run baton inside tmux, or set TERMINAL to your terminal program.',
  );
}

function windowOf(command: string): Opener {
  const name = basename(command);
  return {
    command,
    args: [...(TERMINALS.get(name) ?? ['-e']), '/bin/sh'],
    place: `a new ${name} window`,
    stays: true,
  };
}

async function tmuxPane(env: NodeJS.ProcessEnv): Promise<Opener> {
  const target = env.TMUX_PANE ? ['-t', env.TMUX_PANE] : [];
  const options = { env, extendEnv: false, reject: false, stdin: 'ignore', timeout: 3000 } as const;
  const { stdout } = await execa('tmux', ['display-message', '-p', ...target, '#{pane_width}'], options);
  const direction = Number(stdout) >= SIDE_BY_SIDE_COLUMNS ? '-h' : '-v';
  return {
    command: 'tmux',
    args: ['split-window', direction, ...target, '/bin/sh'],
    place: 'a new tmux pane',
  };
}
