import type { ProviderName } from '../../protocol/endpoint.ts';
import type { Provider } from './provider.ts';

/** Each is loaded on first use, with its SDK package. */
export const PROVIDERS: Record<ProviderName, () => Promise<Provider>> = {
  'openai-compatible': async () => (await import('./openai-compatible.ts')).openAiCompatible,
  openai: async () => (await import('./openai.ts')).openAi,
  anthropic: async () => (await import('./anthropic.ts')).anthropic,
};
