import { SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

/** The HTTP status with which a transport failed. */
export function statusOf(error: unknown): number | undefined {
  const code = error instanceof StreamableHTTPError || error instanceof SseError ? error.code : undefined;
  return code && code >= 300 ? code : undefined;
}

/** The server has gone or has forgotten the session, and so cannot have run the request. */
export function wasNotDelivered(error: unknown): boolean {
  const status = statusOf(error);
  // The protocol says 404, but servers made from the SDK's examples say 400.
  if (status === 400) return /session|not initialized/i.test(messageOf(error));
  return status === 404 || codeOf(error) === 'ECONNREFUSED';
}

export function describeFailure(error: unknown, timeout: number): string {
  if (error instanceof UserError) return error.message;
  if (error instanceof McpError && error.code === ErrorCode.RequestTimeout)
    return `It gave no answer in ${timeout / 1000} s. If it needs longer, raise its timeout.`;
  if (error instanceof z.core.$ZodError) return 'Its answer does not follow the protocol.';
  const status = statusOf(error);
  if (status === 401 || status === 403)
    return `HTTP ${status}. Check its Authorization header or its rights.`;
  if (status) return `HTTP ${status}. Check its url, and that it is running.`;
  // An event stream keeps only the words of the error that ended it.
  const message =
    error instanceof SseError ? error.event.message || 'Its event stream ended.' : messageOf(error);
  if (codeOf(error) === 'ECONNREFUSED' || message.startsWith('connect ECONNREFUSED'))
    return 'The connection was refused. Start it, or check its url.';
  return error instanceof SseError ? message : oneLine(message, 2000);
}
