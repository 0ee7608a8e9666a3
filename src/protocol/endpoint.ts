import { z } from 'zod';

export const providerNameSchema = z.enum(['openai-compatible']);
export type ProviderName = z.infer<typeof providerNameSchema>;

/** One model on one server. */
export const endpointSchema = z.object({
  provider: providerNameSchema,
  model: z.string(),
  /** With no trailing slash: `http://localhost:11434/v1`. */
  baseUrl: z.string(),
  apiKey: z.string().optional(),
  /** Overrides what the server says. */
  contextWindow: z.number().optional(),
  maxOutputTokens: z.number().optional(),
});
export type Endpoint = z.infer<typeof endpointSchema>;
