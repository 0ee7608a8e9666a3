import { shellEnvironment } from '../../config/environment.ts';
import { callHooks } from '../../extensions/hooks/call-hooks.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';
import { notificationHooks } from '../../extensions/hooks/notification-hooks.ts';
import { HookRunner } from '../../extensions/hooks/runner.ts';
import { stopHooks } from '../../extensions/hooks/stop-hooks.ts';
import { TranscriptFile } from '../../extensions/hooks/transcript-file.ts';
import { turnHooks } from '../../extensions/hooks/turn-hooks.ts';
import type { Permissions } from '../../permissions/permissions.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionContext } from './context.ts';

/** The user's hooks. A sub-agent has those on its calls, and SubagentStop. */
export function setUpHooks(
  parts: SessionParts,
  { env: given, paths, live: { settings, project }, child, clients }: SessionContext,
  permissions: Permissions,
): Feature[] {
  const { host } = parts;
  const env = shellEnvironment(given, settings);
  const transcript = new TranscriptFile(paths.dataDir, host.info, () => parts.transcript.all());
  const runner = new HookRunner({
    host,
    project,
    env,
    transcript,
    hooks: () => hooksOf(settings.layers).hooks,
  });
  const calls = callHooks(host, runner, async (rule, call) => {
    const [{ coverage }, { folders }] = await Promise.all([
      import('../../extensions/hooks/condition.ts'),
      permissions.terms(),
    ]);
    return coverage(rule, call, folders, { workspace: host.info.workspace, env, trusted: settings.trusted });
  });
  const subAgent = child && {
    session_id: child.parentId,
    agent_id: child.sessionId,
    agent_type: (child.role.type ?? 'general').replace(/^general$/, 'general-purpose'),
    agent_transcript_path: transcript.path,
  };
  return [
    runner,
    calls,
    stopHooks(host, runner, subAgent),
    ...(clients && !child ? [notificationHooks(host, runner, clients)] : []),
    ...(child ? [] : [turnHooks(runner)]),
  ];
}
