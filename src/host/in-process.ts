import type { Agent, EventSink, UserTerminal } from '../protocol/agent.ts';
import type { CommandOf } from '../protocol/command.ts';
import { ClientHub } from './hub.ts';

/** Opens an agent for a client in this process, with which it also ends. `hello` is said before the agent opens. */
export async function openInProcess(
  open: (emit: EventSink, terminal: UserTerminal) => Promise<Agent>,
  emit: EventSink,
  hello?: CommandOf<'hello'>,
): Promise<Agent> {
  const hub = new ClientHub();
  const client = hub.connect(emit);
  if (hello) client.send(hello);
  const agent = await open(hub.emit, hub.terminal);
  hub.serve(agent);
  return {
    send: client.send,
    async close() {
      // The client stays to hear how things end, but may be past answering a request to launch.
      hub.abandonLaunches();
      await agent.close();
    },
  };
}
