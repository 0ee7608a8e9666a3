export const WAY_OUT =
  'To run it outside, call bash again with outside_sandbox set to your reason; the user is asked.';

/** The system says only that a call failed, so these are hints: the same errors have other causes too. */
const SIGNS: [RegExp, string][] = [
  [
    /read-only file system|EROFS|resource busy|EBUSY|could not (write|lock) config/i,
    "It writes only the workspace and $TMPDIR, and not git's config and hooks, files that other tools run, or denied paths.",
  ],
  [
    /can only add regular files|unsupported file type/,
    "Git cannot add a denied file: leave it out, as in git add -A -- ':!path'.",
  ],
  [/permission denied|EACCES/i, "Denied paths and baton's own files cannot be read."],
  [
    /not permitted|EPERM|\.sock\b|ssh-agent|authentication agent|to bus/i,
    'It has no Unix sockets (Docker, ssh-agent, D-Bus) and no privileges.',
  ],
  [
    /resolve host|name resolution|unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|connection refused|(couldn't|failed to) connect/i,
    'The network is off, and localhost has only the servers started in the sandbox.',
  ],
];

/** Why the sandbox may have stopped a command. `refused` holds the hosts that the proxy turned down. */
export function hintFor(output: string, failed: boolean, refused: string[]): string | undefined {
  // A later command in a list can hide the failure, and this sign is seldom anything else.
  const signs = failed || /: read-only file system$/im.test(output) ? SIGNS : [];
  const reasons = signs.filter(([sign]) => sign.test(output)).map(([, reason]) => reason);
  if (refused.length > 0)
    reasons.push(
      `It refused to connect to ${refused.join(', ')}: not in the user's sandbox.allowed_domains.`,
    );
  return reasons.length > 0 ? `This ran in a sandbox. ${reasons.join(' ')} ${WAY_OUT}` : undefined;
}
