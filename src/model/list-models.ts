import { z } from 'zod';
import type { Endpoint } from '../protocol/endpoint.ts';
import { listingUrl } from './address.ts';
import { diagnose } from './failure.ts';
import { headersFor } from './headers.ts';
import { createHttp, MAX_LISTING_BYTES, readBody, ResponseError } from './http.ts';

const listingSchema = z.object({
  // Ollama sends null while it has no model.
  data: z.array(z.object({ id: z.string(), created: z.number().catch(0) })).nullable(),
});

const NOT_FOR_CHAT = /embed|rerank|whisper|\btts\b|dall-e|moderation|\bocr\b|\bimagen\b|\bveo\b/i;
const NOT_FOR_RESPONSES = /audio|realtime|transcribe|image|search|sora|davinci|babbage|instruct/;

/** The ids of the server's chat models, newest first. One attempt: rejects with a `UserError`, or the signal's reason. */
export async function listModels(
  endpoint: Omit<Endpoint, 'model'>,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<string[]> {
  const { provider } = endpoint;
  try {
    const response = await createHttp(env)(listingUrl(endpoint), { headers: headersFor(endpoint), signal });
    const body = await readBody(response, MAX_LISTING_BYTES);
    const models = parseListing(body);
    if (!models) throw new ResponseError(response, body);
    return models
      .toSorted((a, b) => b.created - a.created)
      .map(({ id }) => id)
      .filter((id) => !NOT_FOR_CHAT.test(id) && !(provider === 'openai' && NOT_FOR_RESPONSES.test(id)));
  } catch (thrown) {
    signal?.throwIfAborted();
    throw diagnose(thrown, { model: '', ...endpoint }, env).error;
  }
}

function parseListing(body: string): z.infer<typeof listingSchema>['data'] {
  try {
    return listingSchema.parse(JSON.parse(body)).data ?? [];
  } catch {
    return null;
  }
}
