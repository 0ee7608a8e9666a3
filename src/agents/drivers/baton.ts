import { selfCommand } from '../../config/program.ts';
import type { Agent, EventSink } from '../../protocol/agent.ts';
import type { ChildSpec } from '../../protocol/child.ts';
import { eventSchema } from '../../protocol/event.ts';
import type { Environment } from '../../tools/process/group.ts';
import { JsonProcess } from './json-process.ts';

/** Another baton, in a process of its own. Commands and events cross its stdio unchanged. */
export function openBatonChild(spec: ChildSpec, emit: EventSink, env: Environment): Agent {
  const { command, args } = selfCommand();
  const child = new JsonProcess({ command, args: [...args, 'rpc', '--child'], cwd: spec.workspace }, env, {
    onValue(value) {
      // A newer baton may send events that this one does not know.
      const { data: event } = eventSchema.safeParse(value);
      if (event) emit(event);
    },
    onLost: (error) => emit({ type: 'run-end', outcome: 'failed', error }),
  });
  child.write(spec);
  return { send: (each) => child.write(each), close: () => child.stop() };
}
