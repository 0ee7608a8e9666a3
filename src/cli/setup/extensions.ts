import { shellEnvironment } from '../../config/environment.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { callHooks } from '../../extensions/hooks/call-hooks.ts';
import { notificationHooks } from '../../extensions/hooks/notification-hooks.ts';
import { HookRunner } from '../../extensions/hooks/runner.ts';
import { turnHooks } from '../../extensions/hooks/turn-hooks.ts';
import type { SessionContext } from './context.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';

/** The user's hooks. A sub-agent has those on its calls. */
export function setUpHooks(
  host: SessionHost,
  { env, live: { settings, project }, child, clients }: SessionContext,
): Feature[] {
  const runner = new HookRunner({
    host,
    project,
    hooks: () => hooksOf(settings.layers).hooks,
    env: shellEnvironment(env, settings),
  });
  return [
    callHooks(host, runner),
    ...(clients && !child ? [notificationHooks(host, runner, clients)] : []),
    ...(child ? [] : [turnHooks(host, runner)]),
  ];
}
