import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Http } from '../http.ts';
import type { ReplayPart } from '../replay.ts';

export interface Connection {
  endpoint: Endpoint;
  http: Http;
}

export interface ReplyStream {
  parts: ReadableStream<LanguageModelV3StreamPart>;
  /** Once the stream has ended: which of these the server wants to see again in later requests. */
  keep(parts: ReplayPart[]): ReplayPart[];
}

/** One wire format. */
export interface Provider {
  stream(connection: Connection, options: LanguageModelV3CallOptions): Promise<ReplyStream>;
  /** The window that the server has loaded the model with, if it says. */
  loadedWindow(connection: Connection, signal: AbortSignal): Promise<number | undefined>;
}
