import { type SandboxLayout, pinnedFolders } from './layout.ts';

/** Users, logs, temporary folders and certificates. Launch Services is left out: it starts programs unconfined. */
const SERVICES = [
  'system.opendirectoryd.libinfo',
  'system.opendirectoryd.membership',
  'system.logger',
  'system.notification_center',
  'logd',
  'bsd.dirhelper',
  'trustd.agent',
];

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(' ')})
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** Arguments for `sandbox-exec`. Paths go as parameters, so that no name can be read as part of the profile. */
export function seatbeltArguments(layout: SandboxLayout): string[] {
  const { writable, readOnly, hidden, temp } = layout;
  const rule = (text: string) => (path: string) => ({ path, text });
  // The last rule that matches decides.
  const rules = [
    ...[
      ...[temp, ...writable].map(rule('(allow file-read* file-write* (subpath @))')),
      ...readOnly.map(rule('(allow file-read* (subpath @)) (deny file-write* (subpath @))')),
      ...hidden.map(({ path }) => rule('(deny file-read-data file-write* (subpath @))')(path)),
    ].toSorted((a, b) => a.path.length - b.path.length),
    ...[...writable, ...pinnedFolders(layout)].map(rule('(deny file-write-unlink (literal @))')),
  ];
  const profile = [BASE, ...rules.map(({ text }, at) => text.replaceAll('@', `(param "P${at}")`))];
  return ['-p', profile.join('\n'), ...rules.map(({ path }, at) => `-DP${at}=${path}`), '--'];
}
