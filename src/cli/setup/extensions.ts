import { permits } from '../../agents/role.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { NOT_TRUSTED } from '../../config/trust.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { callHooks } from '../../extensions/hooks/call-hooks.ts';
import { notificationHooks } from '../../extensions/hooks/notification-hooks.ts';
import { HookRunner } from '../../extensions/hooks/runner.ts';
import { turnHooks } from '../../extensions/hooks/turn-hooks.ts';
import { customCommands } from '../../extensions/skills/custom-commands.ts';
import { skillsFeature } from '../../extensions/skills/feature.ts';
import { SkillLibrary } from '../../extensions/skills/library.ts';
import type { SessionContext } from './context.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';

/** The user's skills, custom commands and hooks. A sub-agent has the skills, and the hooks on its calls. */
export function setUpExtensions(
  host: SessionHost,
  { env, paths, live: { settings, project }, child, asksTrust, clients }: SessionContext,
  isAgentCommand: (name: string) => boolean,
): { features: Feature[]; skills: SkillLibrary } {
  const skills = new SkillLibrary(
    () => ({ paths, workspace: host.info.workspace, trusted: settings.trusted }),
    (text) => {
      // A child's parent has already warned, and the trust question lists the untrusted files itself.
      if (child || (asksTrust && text.endsWith(NOT_TRUSTED))) return;
      host.tell(text, { level: 'warning', passing: true });
    },
  );
  const runner = new HookRunner({
    host,
    project,
    hooks: () => hooksOf(settings.layers).hooks,
    env: shellEnvironment(env, settings),
  });
  const loadsSkills = permits(child?.role, { name: 'load_skill', effect: 'internal' });
  return {
    skills,
    features: [
      ...(loadsSkills ? [skillsFeature(skills)] : []),
      callHooks(host, runner),
      ...(clients && !child ? [notificationHooks(host, runner, clients)] : []),
      ...(child ? [] : [turnHooks(host, runner), customCommands(host, skills, isAgentCommand)]),
    ],
  };
}
