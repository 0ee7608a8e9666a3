import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { type PreparedLaunch, removeBriefFolder } from './brief-folder.ts';
import { shellLine, shellWord } from './shell-line.ts';
import { findOpener, type Opener } from './terminal-programs.ts';

const START_TIMEOUT_MS = 15_000;
const POLL_MS = 25;
/** The new terminal sets these for itself. */
const OWN_VARIABLES =
  /^(TERM|TMUX|COLORTERM|COLUMNS$|LINES$|PWD$|OLDPWD$|SHLVL$|WINDOWID$|KITTY_|WEZTERM_|ITERM_|VTE_|_$)/;

/**
 * Starts the launch in a new pane or window, and returns its description and the id of its shell.
 * The launch is written to a private script, because each terminal program splits and limits arguments in its
 * own way. The script removes itself as it starts.
 */
export async function openInNewTerminal(
  launch: PreparedLaunch,
  env: NodeJS.ProcessEnv,
): Promise<{ place: string; pid: number }> {
  const folder = await mkdtemp(join(env.TMPDIR || tmpdir(), 'baton-'));
  const script = join(folder, 'takeover.command');
  try {
    const opener = await findOpener(env);
    await writeFile(script, scriptFor(launch, env), { mode: 0o700 });
    await start(opener, script, env);
    return { place: opener.place, pid: Number(await readFile(`${script}.pid`, 'utf8')) };
  } catch (error) {
    await removeBriefFolder(launch.briefFolder);
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function scriptFor(launch: PreparedLaunch, env: NodeJS.ProcessEnv): string {
  // A tmux or terminal server would give it the environment of the day that the server started.
  const variables = Object.entries({ ...env, ...launch.env }).flatMap(([name, value]) =>
    value !== undefined && /^[a-z_]\w*$/i.test(name) && !OWN_VARIABLES.test(name)
      ? `command export ${name}=${shellWord(value)} 2>/dev/null`
      : [],
  );
  const failure = `printf '\\n%s exited with code %s. Press Enter to close. ' ${shellWord(basename(launch.command))} "$?"`;
  const run = `${shellLine(launch)} || { ${failure}; read -r _; }`;
  const cleanUp = launch.briefFolder && shellWord(`command -p rm -rf ${shellWord(launch.briefFolder)}`);
  return [
    '#!/bin/sh',
    'echo $$ >"$0.pid"',
    'command -p rm -f "$0"',
    ...variables,
    'trap : INT',
    // A window that is closed sends HUP, on which a shell would skip its trap for EXIT.
    ...(cleanUp ? [`trap ${cleanUp} EXIT`, 'trap exit HUP TERM'] : []),
    run,
    '',
  ].join('\n');
}

async function start(
  { command, args, place, stays }: Opener,
  script: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const child = execa(command, [...args, script], {
    env,
    extendEnv: false,
    // A window outlives baton, so it must hold none of its pipes.
    stdio: ['ignore', 'ignore', stays ? 'ignore' : 'pipe'],
    detached: true,
    cleanup: false,
    reject: false,
  });
  child.unref();
  let failure: string | undefined;
  void child.then(({ failed, stderr, exitCode, originalMessage }) => {
    if (failed)
      failure = oneLine(stderr || originalMessage || `${command} exited with code ${exitCode}`, 200);
  });

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (existsSync(script)) {
    if (Date.now() > deadline) failure ??= `${command} started nothing in ${START_TIMEOUT_MS / 1000} seconds`;
    if (failure)
      throw new UserError(`Could not open ${place}: ${failure}. Take it over in this terminal instead.`);
    await sleep(POLL_MS);
  }
}
