import type { ApprovalMode } from '../protocol/event.ts';
import type { Config, ConfigKey } from './schema.ts';

export const NOT_TRUSTED = 'this folder is not trusted. /trust or --trust changes that.';

const STRICTEST_FIRST: ApprovalMode[] = ['strict', 'prompt', 'edits', 'sandbox', 'auto'];

/** Whether a mode does nothing unasked that the other would not. */
export function isAsStrict(mode: ApprovalMode, than: ApprovalMode): boolean {
  // In any other mode, the commands that the user's rules allow would run unconfined.
  if (than === 'sandbox') return mode === than;
  // Plan mode changes nothing, but reads without asking.
  if (mode === 'plan') return than !== 'strict';
  if (than === 'plan') return false;
  return STRICTEST_FIRST.indexOf(mode) <= STRICTEST_FIRST.indexOf(than);
}

/** The rules that only tighten. */
export function guardsOf({ permissions }: Config): Config['permissions'] {
  return { deny: permissions?.deny ?? [], ask: permissions?.ask ?? [] };
}

/**
 * The part of a project's settings that holds before the user trusts its folder: only what tightens
 * their own. A setting is ignored unless it is let through here, so a new one is safe by default.
 */
export function withoutTrust(
  project: Config,
  approval: ApprovalMode,
): { allowed: Config; ignored: ConfigKey[] } {
  const allowed: Config = {};
  if (project.approval && isAsStrict(project.approval, approval)) {
    allowed.approval = project.approval;
  }
  if (project.auto_recall === false) allowed.auto_recall = false;
  if (project.memory === false) allowed.memory = false;
  if (project.team_mode?.enabled === false) allowed.team_mode = { enabled: false };
  const keys = Object.keys(project) as ConfigKey[];
  const ignored = keys.filter((key) =>
    key === 'permissions' ? project.permissions?.allow?.length : !(key in allowed),
  );
  if (project.permissions) allowed.permissions = guardsOf(project);
  return { allowed, ignored };
}
