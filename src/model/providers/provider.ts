import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Extra } from '../complaint.ts';
import type { Facts } from '../facts.ts';
import type { Http } from '../http.ts';
import type { ReplayPart } from '../replay.ts';
import type { Demands } from '../workarounds.ts';

export interface ProviderContext {
  endpoint: Endpoint;
  facts: Facts;
  http: Http;
  refused: ReadonlySet<Extra>;
  demands: Readonly<Demands>;
}

interface ProviderStream {
  /** A reply that broke off has no `finish` part. */
  parts: AsyncIterable<LanguageModelV3StreamPart>;
  /** Once the stream has ended: which of these the server wants to see again in later requests. */
  keep(parts: ReplayPart[]): ReplayPart[];
}

/** One wire format. */
export interface Provider {
  /** Otherwise a tool's images follow its result, in a message from the user. */
  imagesInResults: boolean;
  stream(context: ProviderContext, options: LanguageModelV3CallOptions): Promise<ProviderStream>;
}
