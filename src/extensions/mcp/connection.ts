import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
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
import type { HttpLaunch, McpLaunch } from './load.ts';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { inert, oneLine } from '../../system/text.ts';
import type { Tool, ToolContext } from '../../protocol/tool.ts';
import type { Environment } from '../../system/process/group.ts';
import { StdioTransport } from './stdio-transport.ts';
import { remoteTools } from './tool.ts';
import { asFetch, send } from '../../system/http.ts';

const CONNECT_MS = 30_000;
const CALL_MS = 600_000;
const FAREWELL_MS = 500;
const MAX_TOOLS = 1000;

const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface RequestOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface ConnectionOptions {
  name: string;
  launch: McpLaunch;
  cwd: string;
  env: Environment;
  prepare(client: Client): void | Promise<void>;
  onTools(tools: Tool[]): void;
  /** It failed to start, or has gone since. */
  onFailure(reason: string): void;
}

/** One conversation with a server. The SDK is loaded with this file. */
export class McpConnection {
  readonly #options: ConnectionOptions;
  readonly client = new Client({ name: 'baton', version: manifest.version });
  readonly #transport: StdioTransport | StreamableHTTPClientTransport;
  #listing: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(options: ConnectionOptions) {
    const { launch, cwd, env } = options;
    this.#options = options;
    this.#transport = 'command' in launch ? new StdioTransport(launch, cwd, env) : httpTransport(launch, env);
  }

  /** Resolves once it has given its tools or failed. */
  async open(): Promise<void> {
    const client = this.client;
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#refresh());
    if (this.#transport instanceof StdioTransport) client.onclose = () => this.#fail('It has stopped.');
    await this.#options.prepare(client);
    if (this.#closing) return;
    await client.connect(this.#transport, { timeout: this.#connectMs }).then(
      () => this.#refresh(),
      (error: unknown) => this.#fail(error),
    );
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#leave());
  }

  get #connectMs(): number {
    return this.#options.launch.timeout ?? CONNECT_MS;
  }

  async #leave(): Promise<void> {
    const transport = this.#transport;
    if (!(transport instanceof StdioTransport)) {
      const ended = transport.terminateSession().catch(() => {});
      await Promise.race([ended, delay(FAREWELL_MS, undefined, { ref: false })]);
    }
    await transport.close();
  }

  #fail(error: unknown): void {
    if (this.#closing) return;
    this.#options.onFailure(this.#explain(error, this.#connectMs));
    void this.close();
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
    this.request({ method: 'tools/call', params: { name, arguments: args } }, CallToolResultSchema, {
      signal: context.signal,
      onProgress: ({ message, progress, total }) =>
        context.progress(message ?? (total ? `${progress} of ${total}` : String(progress))),
    });

  async request<Result>(
    request: Request,
    schema: z.ZodType<Result>,
    { signal, onProgress }: RequestOptions = {},
  ): Promise<Result> {
    const timeout = this.#options.launch.timeout ?? (request.method.endsWith('list') ? CONNECT_MS : CALL_MS);
    // The SDK never stops listening to a signal, and would cancel finished calls at the next interrupt.
    const call = new AbortController();
    const cancel = (): void => call.abort('The user interrupted.');
    signal?.throwIfAborted();
    signal?.addEventListener('abort', cancel);
    try {
      return await this.client.request(request, schema, {
        signal: call.signal,
        timeout,
        resetTimeoutOnProgress: true,
        onprogress: onProgress,
      });
    } catch (error) {
      if (call.signal.aborted) throw new UserError('The call was interrupted.');
      if (isLost(error)) this.#fail(error);
      throw new UserError(this.#explain(error, timeout), { cause: error });
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  #explain(error: unknown, timeout: number): string {
    const stdio = this.#transport instanceof StdioTransport ? this.#transport : undefined;
    const lines = [stdio?.ending ?? describeFailure(error, timeout), stdio?.log];
    const reason = inert(lines.filter(Boolean).join('\n'));
    return conceal({ reason }, secretsOf(this.#options.launch)).reason;
  }
}

/** A server that fails over its key often prints it. */
function secretsOf(launch: McpLaunch): string[] {
  return Object.entries('command' in launch ? launch.env : launch.headers)
    .filter(([name]) => /key|token|secret|password|authorization/i.test(name))
    .map(([, value]) => value.replace(/^Bearer /i, ''));
}

/** An HTTP server has gone, or has forgotten the session. */
function isLost(error: unknown): boolean {
  return error instanceof StreamableHTTPError ? error.code === 404 : codeOf(error) === 'ECONNREFUSED';
}

function describeFailure(error: unknown, timeout: number): string {
  if (error instanceof McpError && error.code === ErrorCode.RequestTimeout)
    return `It gave no answer in ${timeout / 1000} s. If it needs longer, raise its timeout.`;
  if (codeOf(error) === 'ECONNREFUSED') return 'The connection was refused. Start it, or check its url.';
  if (error instanceof z.core.$ZodError) return 'Its answer does not follow the protocol.';
  if (!(error instanceof StreamableHTTPError) || (error.code ?? 0) < 300)
    return oneLine(messageOf(error), 2000);
  return error.code === 401 || error.code === 403
    ? `HTTP ${error.code}. Give it a valid Authorization header; baton has no OAuth sign-in.`
    : `HTTP ${error.code}. Check its url, and that it is running.`;
}

function httpTransport(launch: HttpLaunch, env: NodeJS.ProcessEnv): StreamableHTTPClientTransport {
  const fetch = asFetch(async (url, request) => {
    const response = await send(url, { ...request, headers: { ...launch.headers, ...request.headers } }, env);
    return { ...response, body: Readable.toWeb(response.body) };
  });
  return new StreamableHTTPClientTransport(new URL(launch.url), { fetch });
}
