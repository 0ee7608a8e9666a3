import { randomUUID } from 'node:crypto';
import type { ToolContext } from '../protocol/tool.ts';

/** For a call that is no part of a turn: nobody watches its progress, or can move it to the background. */
export function standaloneToolContext(
  workspace: string,
  signal: AbortSignal,
  callId: string = randomUUID(),
): ToolContext {
  return { callId, workspace, signal, backgrounded: new Promise(() => {}), progress() {} };
}
