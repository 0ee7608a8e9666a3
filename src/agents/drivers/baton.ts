import { selfCommand } from '../../system/program.ts';
import type { Agent, EventSink } from '../../protocol/agent.ts';
import type { ChildSpec } from '../../protocol/child.ts';
import { eventSchema } from '../../protocol/event.ts';
import type { Launch } from '../../protocol/history.ts';
import type { Environment } from '../../system/process/group.ts';
import { JsonProcess } from './json-process.ts';

const RPC = ['rpc', '--child'];
/**
 * A child mostly waits, and there may be many. With a small heap and no optimising compiler it holds about 50 MB
 * less. Node takes these only on its command line, so a child behind a launcher goes without.
 */
const LEAN = ['--optimize-for-size', '--no-opt'];

/** Another baton, in a process of its own. Commands and events cross its stdio unchanged. */
export function openBatonChild(
  spec: ChildSpec,
  emit: EventSink,
  from: { env: Environment; cwd: string },
): Agent {
  const child = new JsonProcess(launchOf(spec, from.cwd), from.env, {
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

/** Only fixed words follow a launcher, since `ssh` hands them to a shell. */
function launchOf({ launcher = [], workspace }: ChildSpec, cwd: string): Launch {
  const [command, ...args] = launcher;
  if (command) return { command, args: [...args, 'baton', ...RPC], cwd };
  const self = selfCommand();
  return { command: self.command, args: [...LEAN, ...self.args, ...RPC], cwd: workspace };
}
