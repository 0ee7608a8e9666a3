import { permits } from '../../agents/role.ts';
import { commandEnvironment } from '../../config/environment.ts';
import { NOT_TRUSTED } from '../../config/trust.ts';
import { customCommands } from '../../extensions/skills/custom-commands.ts';
import { skillsFeature } from '../../extensions/skills/feature.ts';
import { type InvokerOptions, SkillInvoker } from '../../extensions/skills/invoker.ts';
import { SkillLibrary } from '../../extensions/skills/library.ts';
import type { ModelChoice } from '../../features/model-choice/model-choice.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { shellFeature } from '../../tools/shell/feature.ts';
import type { SessionContext } from './context.ts';

export function skillLibrary(
  host: SessionHost,
  { env, paths, live: { settings }, child, asksTrust }: SessionContext,
): SkillLibrary {
  return new SkillLibrary(
    () => ({
      paths,
      env,
      workspace: host.info.workspace,
      trusted: settings.trusted,
      plugins: settings.plugins,
    }),
    (text) => {
      // A child's parent has already warned, and the trust question lists the untrusted files itself.
      if (child || (asksTrust && text.endsWith(NOT_TRUSTED))) return;
      host.tell(text, { level: 'warning', passing: true });
    },
  );
}

interface SkillServices extends Pick<InvokerOptions, 'gate' | 'permissions' | 'turn'> {
  library: SkillLibrary;
  models: ModelChoice;
  isAgentCommand(name: string): boolean;
}

/** The user's skills and custom commands. A sub-agent has the skills. */
export function setUpSkills(
  host: SessionHost,
  { env, live: { settings, project }, child }: SessionContext,
  { library, models, isAgentCommand, ...services }: SkillServices,
): Feature[] {
  // One of its own, since another vendor's agent has no shell of baton's.
  const shell = shellFeature(host, commandEnvironment(env, settings));
  const invoker = new SkillInvoker(host, {
    ...services,
    project,
    bash: shell.allTools?.().find((tool) => tool.name === 'bash' && permits(child?.role, tool)),
    isChild: child !== undefined,
    modelFor: (name) => models.modelFor(name),
  });
  const loadsSkills = permits(child?.role, { name: 'load_skill', effect: 'internal' });
  return [
    // Before the commands, so that it ends the last turn's terms and not the next one's.
    services.turn,
    ...(loadsSkills ? [skillsFeature(library, invoker, () => models.contextWindow())] : []),
    ...(child ? [] : [customCommands(host, library, invoker, isAgentCommand)]),
    { close: shell.close },
  ];
}
