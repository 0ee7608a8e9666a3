import { setLockLimit } from './marks.ts';

/** The descriptor on which the gate says that there is no such program. */
export const MISSING_FD = 3;

const BECOME = `
case $1 in */*) [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac || { echo >&${MISSING_FD}; exit 127; }
exec "$@" ${MISSING_FD}>&-
`;

/**
 * A group's id is known only once it exists, so the reaper hears of it late. This holds the program back
 * until a line of input, the command's mark, says that the reaper knows: if baton is killed before that, nothing runs.
 */
const SCRIPT = `
read -r baton_mark || exit
${setLockLimit('"$baton_mark"')}
[ "$1" = pipe ] || exec </dev/null
shift
${BECOME}`;

/** Arguments for `/bin/sh`, which becomes the program and keeps its process id. */
export function gated(command: string, args: readonly string[], stdin: 'pipe' | 'ignore'): string[] {
  return ['-c', SCRIPT, 'baton', stdin, command, ...args];
}

/** The same for a program that keeps the terminal, and reads that or the file `input`. Its line comes on descriptor 4. */
export function gatedOnTerminal(command: string, args: readonly string[], input = ''): string[] {
  const script = `read -r _ <&4 || exit; exec 4<&-; [ -z "$1" ] || exec <"$1"; shift${BECOME}`;
  return ['-c', script, 'baton', input, command, ...args];
}
