import { z } from 'zod';

export const providerNameSchema = z.enum(['openai-compatible', 'openai', 'anthropic']);
export type ProviderName = z.infer<typeof providerNameSchema>;

/** Where a provider is unless a base URL says otherwise. A compatible server can be anywhere. */
export const DEFAULT_BASE_URLS = {
  'openai-compatible': undefined,
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
} satisfies Record<ProviderName, string | undefined>;

export const reasoningEffortSchema = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
export type ReasoningEffort = z.infer<typeof reasoningEffortSchema>;

/** One model on one server. */
export const endpointSchema = z.object({
  provider: providerNameSchema,
  model: z.string(),
  /** With no trailing slash: `http://localhost:11434/v1`. It may have a query, so `urlOf` adds routes to it. */
  baseUrl: z.string(),
  apiKey: z.string().optional(),
  /** Sent with every request. A value may be as secret as the key. */
  headers: z.record(z.string(), z.string()).optional(),
  /** Overrides what the server says. */
  contextWindow: z.number().optional(),
  maxOutputTokens: z.number().optional(),
  reasoningEffort: reasoningEffortSchema.optional(),
  temperature: z.number().optional(),
  topP: z.number().optional(),
});
export type Endpoint = z.infer<typeof endpointSchema>;
