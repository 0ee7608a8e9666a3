export const WAY_OUT =
  'To run it outside, call bash again with outside_sandbox set to your reason; the user is asked.';

const WRITES =
  "It writes only the workspace and $TMPDIR, and not git's config and hooks, files that other tools run, or denied paths.";
const READS = "Denied paths and baton's own files cannot be read.";
const SOCKETS = 'It has no Unix sockets (Docker, ssh-agent, D-Bus) and no privileges.';
const NO_NETWORK =
  /resolve host|name resolution|unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|connection refused|(couldn't|failed to) connect/i;

type Sign = [RegExp, string];

/** The system says only that a call failed, so these are hints: the same errors have other causes too. */
const BUBBLEWRAP_SIGNS: Sign[] = [
  [/read-only file system|EROFS|resource busy|EBUSY|could not (write|lock) config/i, WRITES],
  [
    /can only add regular files|unsupported file type/,
    "Git cannot add a denied file: leave it out, as in git add -A -- ':!path'.",
  ],
  [/permission denied|EACCES/i, READS],
  [/not permitted|EPERM|\.sock\b|ssh-agent|authentication agent|to bus/i, SOCKETS],
  [NO_NETWORK, 'The network is off, and localhost has only the servers started in the sandbox.'],
];

/** Seatbelt refuses everything with the same error. */
const SEATBELT_SIGNS: Sign[] = [
  [/not permitted|EPERM/i, `${WRITES} ${READS} ${SOCKETS}`],
  [
    /mk[ds]temp failed/,
    'The mktemp of macOS ignores $TMPDIR: give it a template, as in mktemp "$TMPDIR/XXXXXX".',
  ],
  [NO_NETWORK, 'The network is off, except for localhost.'],
];

/** Why the sandbox may have stopped a command. `refused` holds the hosts that the proxy turned down. */
export function hintFor(output: string, failed: boolean, refused: string[]): string | undefined {
  // A later command in a list can hide the failure, and these signs are seldom anything else.
  const isRefused = failed || /: read-only file system$|^mktemp: .* not permitted$/im.test(output);
  const known = process.platform === 'darwin' ? SEATBELT_SIGNS : BUBBLEWRAP_SIGNS;
  const signs = isRefused ? known : [];
  const reasons = signs.filter(([sign]) => sign.test(output)).map(([, reason]) => reason);
  if (refused.length > 0)
    reasons.push(
      `It refused to connect to ${refused.join(', ')}: not in the user's sandbox.allowed_domains.`,
    );
  return reasons.length > 0 ? `This ran in a sandbox. ${reasons.join(' ')} ${WAY_OUT}` : undefined;
}
