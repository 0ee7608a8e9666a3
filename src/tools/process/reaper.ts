import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Each line of input lists the live groups. Input ends when baton does, however it dies, and the
 * groups of the last line are then ended. As in `signals.ts`, Linux adds the other groups of their
 * sessions.
 */
const SCRIPT = `
trap '' HUP INT TERM
while read -r line; do leaders=$line; done
[ -z "$leaders" ] && exit
groups=$leaders
for file in /proc/[0-9]*/stat; do
  read -r stat < "$file" || continue
  set -- \${stat##*) }
  [ $# -gt 40 ] || continue
  case " $leaders " in *" $4 "*) case " $groups " in *" $3 "*) ;; *) groups="$groups $3" ;; esac ;; esac
done
alive=
for group in $groups; do kill -s TERM -- "-$group" && alive="$alive $group"; done
[ -z "$alive" ] && exit
sleep 1
for group in $alive; do kill -s KILL -- "-$group"; done
`;

let reaper: Socket | undefined;

/** Sets the process groups that must not outlive this process, even if it gets SIGKILL. */
export function reapOnExit(groups: Iterable<number>): void {
  reaper ??= startReaper();
  reaper?.write(`${[...groups].join(' ')}\n`);
}

/** Not through execa, whose pending promise and exit hooks are for children that get awaited. */
function startReaper(): Socket | undefined {
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'baton-reaper'], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Missing when the system is out of file descriptors.
  const input = child.stdin as Socket | undefined;
  const forget = (): void => {
    if (reaper === input) reaper = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  input?.on('error', forget).unref();
  return input;
}
