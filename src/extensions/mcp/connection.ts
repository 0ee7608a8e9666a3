import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  McpError,
  type Progress,
  type Request,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { conceal } from '../../config/conceal.ts';
import { hasOwnAuthorization, type HttpLaunch, type McpLaunch } from './load.ts';
import { codeOf, UserError } from '../../system/errors.ts';
import { inert } from '../../system/text.ts';
import type { Tool, ToolContext } from '../../protocol/tool.ts';
import type { Environment } from '../../system/process/group.ts';
import { describeFailure, statusOf, wasNotDelivered } from './failure.ts';
import { serverFetch } from './http-fetch.ts';
import { Authorizer } from './oauth/authorizer.ts';
import { offerRoots } from './roots.ts';
import { StdioTransport } from './stdio-transport.ts';
import { remoteTools } from './tool.ts';

const CONNECT_MS = 30_000;
const CALL_MS = 600_000;
/** The longest that a timer can wait. */
const NEVER_MS = 2 ** 31 - 1;
const FAREWELL_MS = 500;
const MAX_TOOLS = 1000;
/** How a server that has only the older SSE transport answers the newer one. */
const OLDER_SERVER = new Set<number | undefined>([400, 404, 405]);
const MAY_HAVE_RUN = 'The call may have run, so it was not repeated.';

const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface RequestOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** What became of a request. One that is `undelivered` is known not to have run. */
export type Delivery<Result> = { result: Result } | { undelivered: string };

export interface ConnectionOptions {
  name: string;
  launch: McpLaunch;
  cwd: string;
  env: Environment;
  prepare(client: Client): void | Promise<void>;
  /** How the tools reach the server, since they outlive this connection. */
  request<Result>(request: Request, schema: z.ZodType<Result>, options: RequestOptions): Promise<Result>;
  onTools(tools: Tool[]): void;
  /** It failed to start, or has gone since. */
  onFailure(reason: string): void;
}

/** One session with a server, from the handshake until either side ends it. The SDK is loaded with this file. */
export class McpConnection {
  client = newClient();
  readonly #options: ConnectionOptions;
  #transport: Transport | undefined;
  #authorizer: Authorizer | undefined;
  #listing: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #failure: string | undefined;
  /** One for each request under way. */
  readonly #timers = new Set<NodeJS.Timeout>();
  #questions = 0;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  get needsSignIn(): boolean {
    return this.#authorizer?.needsSignIn ?? false;
  }

  /** Resolves once it has given its tools or failed. */
  async open(): Promise<void> {
    const { launch, cwd, env } = this.#options;
    try {
      if ('url' in launch) await this.#openHttp(launch);
      else await this.#handshake(new StdioTransport(launch, resolve(cwd, launch.cwd ?? ''), env));
    } catch (error) {
      return this.#fail(error);
    }
    this.client.onerror = (error) => this.#onStreamError(error);
    await this.#refresh();
  }

  async request<Result>(
    request: Request,
    schema: z.ZodType<Result>,
    { signal, onProgress }: RequestOptions = {},
  ): Promise<Delivery<Result>> {
    const timeout = this.#options.launch.timeout ?? (request.method.endsWith('list') ? CONNECT_MS : CALL_MS);
    // The SDK never stops listening to a signal, and would cancel finished calls at the next interrupt.
    const call = new AbortController();
    const cancel = (): void => call.abort('The user interrupted.');
    signal?.addEventListener('abort', cancel);
    // The SDK's own timer cannot wait for the user. It rejects with this reason.
    const timer = setTimeout(
      () => {
        if (this.#questions === 0) call.abort(new McpError(ErrorCode.RequestTimeout, 'Request timed out'));
      },
      Math.min(timeout, NEVER_MS),
    );
    this.#timers.add(timer);
    const onprogress = (progress: Progress): void => {
      timer.refresh();
      onProgress?.(progress);
    };
    try {
      const options = { signal: call.signal, timeout: NEVER_MS, onprogress: onProgress && onprogress };
      return { result: await this.client.request(request, schema, options) };
    } catch (error) {
      if (signal?.aborted) throw new UserError('The call was interrupted.');
      if (wasNotDelivered(error)) {
        this.#fail(error);
        return { undelivered: this.#explain(error, timeout) };
      }
      const reason = this.#failure ?? this.#explain(error, timeout);
      const wasCutOff = this.#closing || codeOf(error) === 'ECONNRESET';
      throw new UserError(wasCutOff ? `${reason}\n${MAY_HAVE_RUN}` : reason, { cause: error });
    } finally {
      clearTimeout(timer);
      this.#timers.delete(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** No request times out while the server waits for the user, and each has its full time again afterwards. */
  whileAsking<Result>(asking: Promise<Result>): Promise<Result> {
    this.#questions++;
    return asking.finally(() => {
      this.#questions--;
      for (const timer of this.#timers) timer.refresh();
    });
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#leave());
  }

  get #connectMs(): number {
    return this.#options.launch.timeout ?? CONNECT_MS;
  }

  async #openHttp(launch: HttpLaunch): Promise<void> {
    const { name, env } = this.#options;
    const url = new URL(launch.url);
    if (!hasOwnAuthorization(launch)) this.#authorizer = new Authorizer(name, launch, env);
    const fetch = this.#authorizer?.fetch ?? serverFetch(launch, env);
    const overSse = (): Promise<void> => this.#handshake(new SSEClientTransport(url, { fetch }));
    if (launch.sse) return overSse();
    try {
      await this.#handshake(new StreamableHTTPClientTransport(url, { fetch }));
    } catch (error) {
      if (!OLDER_SERVER.has(statusOf(error))) throw error;
      this.client = newClient();
      await overSse().catch((second: unknown) => Promise.reject(this.needsSignIn ? second : error));
    }
  }

  async #handshake(transport: Transport): Promise<void> {
    const { client } = this;
    const { launch, cwd, prepare } = this.#options;
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#refresh());
    if (transport instanceof StdioTransport) client.onclose = () => this.#fail('It has stopped.');
    await offerRoots(client, launch, cwd);
    await prepare(client);
    if (this.#closing) return;
    this.#transport = transport;
    const timeout = this.#connectMs;
    // The SDK's timeout does not cover the wait for an event stream to begin.
    const late = delay(timeout, undefined, { ref: false }).then(() =>
      Promise.reject(new McpError(ErrorCode.RequestTimeout, 'No handshake')),
    );
    await Promise.race([client.connect(transport, { timeout }), late]);
  }

  #onStreamError(error: Error): void {
    // An SSE session ends with its stream.
    if (error instanceof SseError) return this.#fail(error);
    // The SDK leaves a call waiting when its stream breaks, so see whether the server is still there.
    if (this.#timers.size > 0 && error.message.startsWith('SSE stream disconnected'))
      this.client.ping().catch((lost: unknown) => lost instanceof McpError || this.#fail(lost));
  }

  async #leave(): Promise<void> {
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport) {
      const ended = transport.terminateSession().catch(() => {});
      await Promise.race([ended, delay(FAREWELL_MS, undefined, { ref: false })]);
    }
    await transport?.close();
  }

  #fail(error: unknown): void {
    if (this.#closing || this.#failure !== undefined) return;
    this.#failure = this.#explain(error, this.#connectMs);
    void this.close();
    this.#options.onFailure(this.#failure);
  }

  /** One listing at a time, so that the last to be shown is the newest. */
  #refresh(): Promise<void> {
    return (this.#listing = this.#listing
      .then(async () => {
        const tools = remoteTools(this.#options.name, await this.#list(), this.#call);
        if (!this.#closing) this.#options.onTools(tools);
      })
      .catch((error: unknown) => this.#fail(error)));
  }

  /** Not `listTools`, which fails the whole list over one odd tool. */
  async #list(): Promise<unknown[]> {
    if (!this.client.getServerCapabilities()?.tools) return [];
    const listed: unknown[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_TOOLS; pages++) {
      const request = { method: 'tools/list', params: { cursor } };
      const page = await this.client.request(request, pageSchema, { timeout: this.#connectMs });
      if (listed.length + page.tools.length > MAX_TOOLS) break;
      listed.push(...page.tools);
      if (!page.nextCursor) return listed;
      cursor = page.nextCursor;
    }
    throw new UserError(`Its list of tools goes past the limit of ${MAX_TOOLS}. Have it offer fewer.`);
  }

  readonly #call = (name: string, args: object, context: ToolContext): Promise<CallToolResult> =>
    this.#options.request({ method: 'tools/call', params: { name, arguments: args } }, CallToolResultSchema, {
      signal: context.signal,
      onProgress: ({ message, progress, total }) =>
        context.progress(message ?? (total ? `${progress} of ${total}` : String(progress))),
    });

  #explain(error: unknown, timeout: number): string {
    const stdio = this.#transport instanceof StdioTransport ? this.#transport : undefined;
    const lines = [stdio?.ending ?? describeFailure(error, timeout), stdio?.log];
    const reason = inert(lines.filter(Boolean).join('\n'));
    return conceal({ reason }, secretsOf(this.#options.launch)).reason;
  }
}

function newClient(): Client {
  return new Client({ name: 'baton', version: manifest.version });
}

/** A server that fails over its key often prints it. */
function secretsOf(launch: McpLaunch): string[] {
  const values =
    'command' in launch ? launch.env : { ...launch.headers, secret: launch.oauth?.clientSecret ?? '' };
  return Object.entries(values)
    .filter(([name]) => /key|token|secret|password|authorization/i.test(name))
    .map(([, value]) => value.replace(/^Bearer /i, ''));
}
