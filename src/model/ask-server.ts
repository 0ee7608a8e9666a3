import { z } from 'zod';
import { isHosted } from '../config/presets.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import { listingUrl, urlOf } from './address.ts';
import { headersFor } from './headers.ts';
import { type Http, MAX_LISTING_BYTES, readBody } from './http.ts';
import { bareName, type ModelSpec } from './model-spec.ts';

/** A field that only some servers have, or that one has in another shape. */
const maybe = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema.optional().catch(undefined);

const size = maybe(z.int().positive());
const flag = maybe(z.boolean());
const names = maybe(z.array(z.string()));
const supported = maybe(z.object({ supported: z.boolean() }).transform((each) => each.supported));

const listedSchema = z.object({
  id: z.string(),
  // vLLM
  max_model_len: size,
  // Groq
  context_window: size,
  // OpenRouter
  context_length: size,
  architecture: maybe(z.object({ input_modalities: names })),
  supported_parameters: names,
  // Anthropic
  max_input_tokens: size,
  max_tokens: size,
  // Mistral
  max_context_length: size,
  capabilities: maybe(
    z.object({
      // Anthropic
      image_input: supported,
      thinking: maybe(z.object({ types: z.object({ adaptive: supported }) })),
      // Mistral
      vision: flag,
      function_calling: flag,
    }),
  ),
});
const listingSchema = z.object({ data: z.array(listedSchema) });

const llamaCppSchema = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  chat_template_caps: maybe(z.object({ supports_tools: flag })),
  modalities: maybe(z.object({ vision: flag })),
});
const ollamaLoadedSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: size })),
});
const ollamaModelSchema = z.object({ capabilities: names });
const lmStudioSchema = z.object({
  data: z.array(z.object({ id: z.string(), max_context_length: size, loaded_context_length: size })),
});

/** Resolves to nothing if the server lacks the route, or answers in another shape. */
type Ask = <Value>(url: string, schema: z.ZodType<Value>, body?: object) => Promise<Value | undefined>;

/** What the configured server says of the model. Asks no other, loads no model, and never rejects. */
export async function askServer(endpoint: Endpoint, http: Http, signal: AbortSignal): Promise<ModelSpec> {
  const ask: Ask = async (url, schema, body) => {
    const headers = { ...headersFor(endpoint), ...(body && { 'content-type': 'application/json' }) };
    try {
      const response = await http(url, { headers, signal, body: body && JSON.stringify(body) });
      return schema.parse(JSON.parse(await readBody(response, MAX_LISTING_BYTES)));
    } catch {
      return undefined;
    }
  };

  const listed = await askListing(endpoint, ask);
  if (listed.window || isHosted(endpoint)) return listed;
  const root = { ...endpoint, baseUrl: endpoint.baseUrl.replace(/\/v1(?=\?|$)/, '') };
  const answers = await Promise.all([askLlamaCpp, askOllama, askLmStudio].map((each) => each(root, ask)));
  return answers.find((answer) => answer?.window) ?? answers.find(Boolean) ?? listed;
}

async function askListing(endpoint: Endpoint, ask: Ask): Promise<ModelSpec> {
  const { data = [] } = (await ask(listingUrl(endpoint), listingSchema)) ?? {};
  // Anthropic lists an alias under its dated name.
  const entry =
    data.find(({ id }) => id === endpoint.model) ?? data.find(({ id }) => bareName(id) === endpoint.model);
  if (!entry) return {};
  const { capabilities: can, architecture } = entry;
  return {
    window:
      entry.max_model_len ??
      entry.context_length ??
      entry.context_window ??
      entry.max_input_tokens ??
      entry.max_context_length,
    outputLimit: entry.max_tokens,
    vision: can?.image_input ?? can?.vision ?? architecture?.input_modalities?.includes('image'),
    // OpenRouter's routers, which pick a model for each request, list no parameters.
    tools:
      can?.function_calling ??
      (entry.supported_parameters?.length ? entry.supported_parameters.includes('tools') : undefined),
    adaptiveThinking: can?.thinking?.types.adaptive,
    runtime: entry.max_model_len ? 'vLLM' : undefined,
  };
}

async function askLlamaCpp(root: Endpoint, ask: Ask): Promise<ModelSpec | undefined> {
  const server = await ask(urlOf(root, '/props'), llamaCppSchema);
  if (!server) return undefined;
  // In router mode the server has no window of its own.
  const props = server.default_generation_settings.n_ctx
    ? server
    : await ask(urlOf(root, '/props', { model: root.model, autoload: 'false' }), llamaCppSchema);
  return {
    runtime: 'llama.cpp',
    window: props?.default_generation_settings.n_ctx,
    tools: props?.chat_template_caps?.supports_tools,
    vision: props?.modalities?.vision,
  };
}

async function askOllama(root: Endpoint, ask: Ask): Promise<ModelSpec | undefined> {
  const loaded = await ask(urlOf(root, '/api/ps'), ollamaLoadedSchema);
  if (!loaded) return undefined;
  const { model } = root;
  const { capabilities } = (await ask(urlOf(root, '/api/show'), ollamaModelSchema, { model })) ?? {};
  const spellings = [model, `${model}:latest`].map((name) => name.toLowerCase());
  return {
    runtime: 'Ollama',
    window: loaded.models.find(({ name }) => spellings.includes(name.toLowerCase()))?.context_length,
    tools: capabilities?.includes('tools'),
    vision: capabilities?.includes('vision'),
  };
}

async function askLmStudio(root: Endpoint, ask: Ask): Promise<ModelSpec | undefined> {
  const listing = await ask(urlOf(root, '/api/v0/models'), lmStudioSchema);
  const entry = listing?.data.find(({ id }) => id === root.model);
  // Some servers give their usual listing for any route that ends in /models.
  if (!entry?.max_context_length && !entry?.loaded_context_length) return undefined;
  return { runtime: 'LM Studio', window: entry.loaded_context_length };
}
