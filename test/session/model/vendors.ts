import { z } from 'zod';
import { AgentSwitch, type AgentSetup } from '../../../src/engine/agent-switch.ts';
import { VendorEngine } from '../../../src/engine/vendor/vendor-engine.ts';
import { Failover } from '../../../src/features/failover/failover.ts';
import type { DriverListener, DriverTerms } from '../../../src/protocol/driver.ts';
import type { RigOptions } from '../rig.ts';

export const ANSWERERS = ['baton', 'left', 'right'].map((name) => ({ name, label: name, agent: name }));

/** Two other vendors' agents beside baton. Like real ones, they remember their own sessions through a crash. */
export class Vendors {
  /** All that each of their sessions has been sent, by its id. */
  readonly heard = new Map<string, string>();
  failover!: Failover;
  #calls = 0;

  readonly wrapEngine: RigOptions['wrapEngine'] = (parts, { engine, gate, modelCalls }) => {
    const connect = async ({ resume }: DriverTerms, listener: DriverListener) => {
      const id = resume ?? `session-${this.heard.size}`;
      this.heard.set(id, this.heard.get(id) ?? '');
      listener.session(id);
      const turn = async (text: string, taken: () => void, signal: AbortSignal) => {
        this.heard.set(id, `${this.heard.get(id)}\n${text}`);
        taken();
        for (let reply; (reply = await modelCalls.wait(signal));) {
          if (reply.calls.length === 0) return listener.delta('text', reply.text);
          const callId = `vendor-call-${++this.#calls}`;
          listener.callStart({ id: callId, name: 'work', args: {}, title: '' });
          listener.callEnd({ callId, status: 'ok', output: 'result' });
        }
      };
      return { turn, close: async () => {} };
    };
    const setUp = (name: string): AgentSetup => {
      if (name === 'baton') return { label: name, engine, features: [], enter() {} };
      const agent = { name, label: name, command: name, asks: true, load: async () => ({ connect }) };
      const vendor = new VendorEngine(parts, { agent, features: [], gate, env: {} });
      return {
        label: name,
        engine: vendor,
        features: [],
        enter: () => vendor.show(),
        leave: () => vendor.leave(),
      };
    };
    const agents = new AgentSwitch(parts, setUp(parts.host.info.agent), {
      setUp: async (name) => setUp(name),
      standIn: parts.host.slot('stand-in', z.string().nullable()),
    });
    return (this.failover = new Failover(parts, {
      agents,
      available: async () => ANSWERERS,
      hasProfile: () => false,
      fallback: () => ['left', 'right', 'baton'],
      saveFallback: async () => {},
    }));
  };
}
