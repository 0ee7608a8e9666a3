import { setLockLimit } from './marks.ts';

/** Reads what `list` prints, and prints `VERDICT PID NAME` for each process of ours. */
const JUDGE = String.raw`
function listed(word, list) { return index(" " list " ", " " word " ") }
function add(pid, ppid, pgid, sid, hasTerminal, state, command) {
  if (state ~ /^Z/) return
  gsub(/[^A-Za-z0-9._:+-]/, "_", command)
  parent[pid] = ppid; group[pid] = pgid; session[pid] = sid; terminal[pid] = hasTerminal; name[pid] = command
}
function note(pid, marks,   each, n, i, ours) {
  n = split(marks, each, ",")
  for (i = 1; i <= n; i++) {
    if (index(each[i], owner) == 1) ours = 1
    if (ours && each[i] ~ /1$/) kept[pid] = 1
  }
  if (ours) mark[pid] = each[n]
}
function isSuspended(pid) {
  return listed(pid, takeovers) || ((parent[pid] in name) && parent[pid] != pid && group[parent[pid]] == group[pid] && isSuspended(parent[pid]))
}
function hasWindow(pid,   file, line, found) {
  file = proc "/" pid "/maps"
  while (!found && (getline line < file) > 0) found = line ~ /lib(gtk-|Qt.Gui|wayland-client)/
  close(file)
  return found || app[pid]
}

index($0, proc "/") == 1 {
  split(substr($0, length(proc) + 2), path, /[\/:]/); pid = path[1]
  if (path[2] == "limits") note(pid, $4)
  else if (path[2] == "environ") { if (sub(/.*BATON_MARKS=/, "")) note(pid, $0); else kept[pid] = 1 }
  else if (match($0, /\(.*\) /)) {
    command = substr($0, RSTART + 1, RLENGTH - 3)
    if (split(substr($0, RSTART + RLENGTH), f, " ") > 40) add(pid, f[2], f[3], f[4], f[5] != 0, f[1], command)
  }
}
/^ *[0-9]+ +[0-9]+ +[0-9]+ / {
  command = $6; sub(/.*\//, "", command)
  add($1, $2, $3, $3, $4 !~ /^\?/, $5, command)
  if (match($0, / BATON_MARKS=[0-9,]+/)) note($1, substr($0, RSTART + 13, RLENGTH - 13))
  if (/ BATON_KEEP=1/) kept[$1] = 1
  # Only the program counts, whose path may hold spaces: editors put their own in the environment.
  program = substr($0, index($0, $6)); sub(/ ([-\/]|[A-Za-z_0-9]+=).*/, "", program)
  app[$1] = program ~ /\.app\/Contents\/MacOS\// && program !~ /\/Python\.app\//
}

END {
  for (pid in name) {
    if (listed(session[pid], leaders) || listed(pid, signalled) || isSuspended(pid)) own[pid] = 1
    else if ((pid in mark) && (terminal[pid] || name[pid] ~ /^(tmux|ssh|gpg-agent)/ || hasWindow(pid))) inUse[mark[pid]] = 1
    # macOS hides the environment of its own programs, such as the shell in a pane.
    else if (terminal[pid] && (parent[pid] in mark)) inUse[mark[parent[pid]]] = 1
  }
  for (pid in name) {
    if (pid in own) print "own", pid, name[pid]
    else if (pid in mark) print ((pid in kept) || (mark[pid] in inUse) ? "keep" : "detached"), pid, name[pid]
  }
}
`;

/**
 * Ends what baton started, and names on descriptor 3 what had detached itself. It is shell code because it must
 * also run once baton is gone. It needs `$owner`, `$leaders` (of live groups), `$takeovers` (agents that have
 * the terminal) and `$proc`; where that has no processes, as on macOS, it asks `ps`.
 *
 * The user may be working in what has a terminal or a window, or through a shared ssh or gpg helper. Then
 * all that the same command detached is kept. Each round looks afresh, which catches what was forked
 * meanwhile and keeps the signals from a pid that has been given to a stranger.
 */
export const SWEEP = String.raw`
list() {
  if [ -r "$proc/self/stat" ]; then
    grep -aH '' "$proc"/[0-9]*/stat
    grep -H '^Max file locks  *[0-9]' "$proc"/[0-9]*/limits
    grep -aoHE 'BATON_MARKS=[0-9,]+|BATON_KEEP=1' "$proc"/[0-9]*/environ
  else
    ps -A -E -ww -o pid= -o ppid= -o pgid= -o tty= -o state= -o command=
  fi 2>/dev/null
}

signalled= ended= round=0
while :; do
  verdicts=$(list | awk -v owner="$owner" -v leaders="$leaders" -v takeovers="$takeovers" -v proc="$proc" \
    -v signalled="$signalled" '${JUDGE}')
  before=$signalled signalled= left=
  set -- $verdicts
  while [ $# -ge 3 ]; do
    if [ "$1" = keep ] || [ $round -ge 13 ] || ! kill -0 "$2"; then
      [ -d "$proc/$2" ] || ps -p "$2" >/dev/null && left="$left $3 ($2)"
    else
      signalled="$signalled $2"
      case "$before " in *" $2 "*) ;; *) kill -s TERM "$2" && [ "$1" = detached ] && ended="$ended $3 ($2)" ;; esac
      [ $round -ge 10 ] && kill -s KILL "$2"
    fi 2>/dev/null
    shift 3
  done
  [ -z "$signalled" ] && break
  round=$((round + 1))
  sleep 0.1
done
# In case there was no way to list processes.
for leader in $leaders; do kill -s KILL -- "-$leader"; done 2>/dev/null
[ -z "$ended" ] || echo "baton: ended what commands had left running:$ended" >&3
[ -z "$left" ] || echo "baton: still running:$left. To end one, run kill with its number." >&3
`;

/** Comes before anything else, so that the sweep of a baton above this one leaves it to finish. */
export const PRELUDE = `
trap '' HUP INT TERM PIPE
${setLockLimit('hard')}
`;
