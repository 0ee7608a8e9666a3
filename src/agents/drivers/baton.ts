import { selfCommand } from '../../system/program.ts';
import type { Agent } from '../../protocol/agent.ts';
import type { ChildEvent, ChildSpec } from '../../protocol/child.ts';
import { type AgentEvent, eventSchema } from '../../protocol/event.ts';
import type { Launch } from '../../protocol/history.ts';
import { PROTOCOL_VERSION } from '../../protocol/session-view.ts';
import { fieldsOf } from '../../system/fields.ts';
import { log } from '../../system/log.ts';
import { oneLine } from '../../system/text.ts';
import type { Environment } from '../../system/process/group.ts';
import { JsonProcess } from './json-process.ts';

const UPDATE = 'Install the same version of baton on both machines.';
const RPC = ['rpc', '--child'];
/**
 * A child mostly waits, and there may be many. With a small heap and no optimising compiler it holds about 50 MB
 * less. Node takes these only on its command line, so a child behind a launcher goes without.
 */
const LEAN = ['--optimize-for-size', '--no-opt'];

/** Another baton, in a process of its own. Commands and events cross its stdio unchanged. */
export function openBatonChild(
  spec: ChildSpec,
  emit: (event: ChildEvent) => void,
  from: { env: Environment; cwd: string },
): Agent {
  const child = new JsonProcess(launchOf(spec, from.cwd), from.env, {
    onValue: eventReader(emit),
    onLost: (error) => emit({ type: 'run-end', outcome: 'failed', error }),
  });
  child.write(spec);
  child.write({ type: 'hello', version: PROTOCOL_VERSION, questions: true });
  return { send: (each) => child.write(each), close: () => child.stop() };
}

/** Parses what a child prints. Behind a launcher it may be any version of baton, and the user is told if it is. */
function eventReader(emit: (event: ChildEvent) => void): (value: unknown) => void {
  const warn = (text: string): void => emit({ type: 'warning', text: `${text} ${UPDATE}` });
  let pass: (event: AgentEvent) => void = emit;
  let answeredHello = false;
  return (value) => {
    const { type, version } = fieldsOf(value);
    // Before parsing, since another version's snapshot may have another shape.
    if (type === 'snapshot') {
      answeredHello = true;
      if (version !== PROTOCOL_VERSION) {
        const versions = `version ${oneLine(String(version), 20)} of baton's protocol, and this baton ${PROTOCOL_VERSION}`;
        return warn(`speaks ${versions}, so it may not work.`);
      }
    }
    const { data: event, error } = eventSchema.safeParse(value);
    if (!event) {
      log('dropped-event', { event: value, problem: error.message });
      // JSON without a type is a launcher's own logging.
      if (typeof type === 'string')
        warn(`sent a "${oneLine(type, 40)}" event that this baton cannot read. Such events are skipped.`);
    } else if (!answeredHello && refusesHello(event)) {
      answeredHello = true;
      pass = inferringDelivery(emit);
      warn('runs an older baton, which works but lacks what is new.');
    } else pass(event);
  };
}

/** How a baton from before `hello` answers it. */
function refusesHello(event: AgentEvent): boolean {
  return (
    event.type === 'item' &&
    event.item.type === 'info' &&
    event.item.text.startsWith('That line was not understood.')
  );
}

/** Such a baton never says `delivered`, but a message that it has accepted and no longer lists has been. */
function inferringDelivery(emit: (event: AgentEvent) => void): (event: AgentEvent) => void {
  const accepted = new Set<string>();
  let listed = new Set<string>();
  return (event) => {
    // It lists its inbox before it accepts a message, even one that it has had before.
    if (event.type === 'inbox') listed = new Set(event.messages.map(({ id }) => id));
    if (event.type === 'accepted') accepted.add(event.id);
    for (const id of accepted) if (!listed.has(id) && accepted.delete(id)) emit({ type: 'delivered', id });
    emit(event);
  };
}

/** Only fixed words follow a launcher, since `ssh` hands them to a shell. */
function launchOf({ launcher = [], workspace }: ChildSpec, cwd: string): Launch {
  const [command, ...args] = launcher;
  if (command) return { command, args: [...args, 'baton', ...RPC], cwd };
  const self = selfCommand();
  return { command: self.command, args: [...LEAN, ...self.args, ...RPC], cwd: workspace };
}
