import type { EventSink } from '../protocol/agent.ts';
import type { LinkOptions, SessionLink, Sessions } from '../protocol/live.ts';
import { PROTOCOL_VERSION } from '../protocol/session-view.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { loginVariables } from '../config/environment.ts';
import { locatePaths } from '../config/paths.ts';
import { dialLocally, type Wire } from './dial.ts';
import { HostLink } from './link.ts';

/** The live sessions, as a client with this environment reaches them. */
export function liveSessions(env: NodeJS.ProcessEnv): Sessions {
  return {
    watch(onChange) {
      const watching = import('./machines.ts').then(({ watchEverywhere }) => watchEverywhere(env, onChange));
      return () => void watching.then((stop) => stop());
    },

    async machines() {
      const { readMachines } = await import('./machines.ts');
      // The session itself says what is wrong with the settings.
      return (await readMachines(env).catch(() => [])).map(({ name }) => name);
    },

    async cutOff(workspace) {
      const { listed, Registry } = await import('./registry.ts');
      return new Registry(locatePaths(env)).takeCutOff(workspace).map(listed);
    },

    link(target: SessionTarget, emit: EventSink, { questions, terminal }: LinkOptions = {}): SessionLink {
      // Only a terminal speaks for where the user now is. A script's cron job does not.
      const hello = {
        type: 'hello',
        version: PROTOCOL_VERSION,
        questions,
        terminal,
        env: terminal ? loginVariables(env) : undefined,
      } as const;
      return new HostLink((each) => dial(each, env), target, hello, emit);
    },
  };
}

async function dial(target: SessionTarget, env: NodeJS.ProcessEnv): Promise<Wire> {
  if (target.machine === undefined) return dialLocally(target, env);
  return (await import('./dial-machine.ts')).dialMachine(target, env);
}
