import { shellEnvironment } from '../../config/environment.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { Gate } from '../../permissions/gate.ts';
import { Permissions } from '../../permissions/permissions.ts';
import type { SkillLibrary } from '../../extensions/skills/library.ts';
import type { SessionContext } from './context.ts';

/** The rules, and the gate that holds each call to them. */
export function setUpApprovals(
  host: SessionHost,
  { env, paths, live: { settings }, child }: SessionContext,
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
