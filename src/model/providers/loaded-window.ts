import { z } from 'zod';
import { type Http, type HttpRequest, MAX_LISTING_BYTES, readBody } from '../http.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';

const size = z.int().positive().optional().catch(undefined);

/** vLLM, OpenRouter and Groq each name the window in their own field. */
const listingSchema = z.object({
  data: z.array(
    z.object({ id: z.string(), max_model_len: size, context_length: size, context_window: size }),
  ),
});
const llamaCppSchema = z.object({ default_generation_settings: z.object({ n_ctx: size }) });
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) });
const lmStudioSchema = z.object({ data: z.array(z.object({ id: z.string(), loaded_context_length: size })) });

/** Asks the configured server, and no other. A model is often loaded with far less than it was trained for. */
export async function askLoadedWindow(
  endpoint: Endpoint,
  http: Http,
  request: HttpRequest,
): Promise<number | undefined> {
  async function get<Value>(url: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    try {
      return schema.parse(JSON.parse(await readBody(await http(url, request), MAX_LISTING_BYTES)));
    } catch {
      // Each server has only some of these routes.
      return undefined;
    }
  }

  const { baseUrl, model } = endpoint;
  const listed = (await get(`${baseUrl}/models`, listingSchema))?.data.find(({ id }) => id === model);
  const stated = listed?.max_model_len ?? listed?.context_length ?? listed?.context_window;
  if (stated) return stated;

  const root = baseUrl.replace(/\/v1$/, '');
  const [llamaCpp, ollama, lmStudio] = await Promise.all([
    get(`${root}/props`, llamaCppSchema),
    get(`${root}/api/ps`, ollamaSchema),
    get(`${root}/api/v0/models`, lmStudioSchema),
  ]);
  return (
    llamaCpp?.default_generation_settings.n_ctx ??
    ollama?.models.find(({ name }) => name === model || name === `${model}:latest`)?.context_length ??
    lmStudio?.data.find(({ id }) => id === model)?.loaded_context_length
  );
}
