import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool as McpTool,
} from '@modelcontextprotocol/sdk/types.js';
import manifest from '../../../package.json' with { type: 'json' };
import type { Fields } from '../../system/fields.ts';
import { messageOf } from '../../system/errors.ts';
import type { Tool, ToolResult } from '../../protocol/tool.ts';

export interface CallReply extends Pick<ToolResult, 'output' | 'images'> {
  failed: boolean;
}

/** Tools on offer, and who answers for them. Validation and approval are the business of `call`. */
export interface ToolOffer {
  /** All that will ever apply, since clients may never ask for the list again. */
  tools: readonly Tool[];
  /** The signal is aborted when the client cancels the call or goes away. */
  call(name: string, args: Fields, signal: AbortSignal, meta: Fields): Promise<CallReply>;
}

/** An MCP server for one client, yet to be connected to a transport. */
export function mcpServerFor(offer: ToolOffer): Server {
  const server = new Server({ name: 'baton', version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: offer.tools.map(listingOf) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    offer
      .call(params.name, params.arguments ?? {}, signal, params['_meta'] ?? {})
      .catch((error: unknown) => ({ output: messageOf(error), failed: true }))
      .then(resultOf),
  );
  return server;
}

function listingOf({ name, description, inputSchema, effect }: Tool): McpTool {
  return {
    name,
    description,
    inputSchema: inputSchema as McpTool['inputSchema'],
    annotations: { readOnlyHint: effect === 'read' },
    // Otherwise Claude Code may keep the tool from its model until that searches for it.
    _meta: { 'anthropic/alwaysLoad': true },
  };
}

function resultOf({ output, images = [], failed }: CallReply): CallToolResult {
  const pictures = images.map(({ base64, mediaType }) => ({
    type: 'image' as const,
    data: base64,
    mimeType: mediaType,
  }));
  return { content: [{ type: 'text', text: output }, ...pictures], isError: failed };
}
