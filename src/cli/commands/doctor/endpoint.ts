import { testCall } from '../../../model/test-call.ts';
import type { Check, Finding } from './check.ts';

const SECONDS = 60;

export const endpointCheck: Check = {
  name: 'Model',
  async run({ live, env }) {
    const loaded = await live().catch(() => undefined);
    if (!loaded) return [{ status: 'note', text: 'Not tried, since the settings do not load.' }];
    const { endpoint, agent } = loaded.settings;
    if (!endpoint && agent !== 'baton')
      return [{ status: 'note', text: `None is set, and ${agent} uses its own.` }];
    if (!endpoint) return [{ status: 'problem', text: 'No model is set. Start baton to choose one.' }];

    const name = `${endpoint.model} at ${endpoint.baseUrl} (${endpoint.provider})`;
    const timeout = AbortSignal.timeout(SECONDS * 1000);
    try {
      const shortcomings = await testCall(endpoint, env, timeout);
      return [
        { status: 'ok', text: `${name} answers` },
        ...shortcomings.map((text): Finding => ({ status: 'problem', text })),
      ];
    } catch (error) {
      if (!timeout.aborted) throw error;
      return [{ status: 'problem', text: `${name} gave no answer in ${SECONDS} seconds. Check the server.` }];
    }
  },
};
