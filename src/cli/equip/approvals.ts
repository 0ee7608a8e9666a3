import { shellEnvironment } from '../../config/environment.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { Gate } from '../../session/approvals/gate.ts';
import { Permissions } from '../../session/approvals/permissions.ts';
import type { SkillLibrary } from '../../session/skills/library.ts';
import type { Surroundings } from './surroundings.ts';

/** The rules, and the gate that holds each call to them. */
export function equipApprovals(
  host: SessionHost,
  { env, paths, live: { settings }, child }: Surroundings,
  skills: SkillLibrary,
): { permissions: Permissions; gate: Gate } {
  const permissions = new Permissions(host, {
    paths,
    rules: () => settings.permissions,
    inherited: child?.rules,
    readable: () => skills.folders(),
  });
  const gate = new Gate(host, {
    permissions,
    env: shellEnvironment(env, settings),
    trusted: () => settings.trusted,
    sandbox: { dataDir: paths.dataDir, settings: () => settings.sandbox },
    readOnly: child?.role.readOnly,
  });
  return { permissions, gate };
}
