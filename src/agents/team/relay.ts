import { randomUUID } from 'node:crypto';
import type { EventSink } from '../../protocol/agent.ts';
import type { CommandOf } from '../../protocol/command.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { EventOf } from '../../protocol/event.ts';
import type { Tool, ToolResult } from '../../protocol/tool.ts';
import { standaloneToolContext } from '../../tools/standalone-context.ts';

/** A member's end of its team calls, which run in the lead's process. */
export class Relay {
  readonly #emit: EventSink;
  readonly #waiting = new Map<string, (result: ToolResult) => void>();

  constructor(emit: EventSink) {
    this.#emit = emit;
  }

  /** The same tool, checked and titled here and run there. */
  carry(tool: Tool): Tool {
    return {
      ...tool,
      prepare: (args, workspace) => {
        const call = tool.prepare(args, workspace);
        return { ...call, run: ({ signal }) => this.#request(tool.name, args, call.title, signal) };
      },
    };
  }

  settle({ id, result }: CommandOf<'team-response'>): void {
    this.#waiting.get(id)?.(result);
  }

  #request(name: string, args: unknown, title: string, signal: AbortSignal): Promise<ToolResult> {
    const id = randomUUID();
    return new Promise((resolve) => {
      const giveUp = (): void => settle({ status: 'error', title, output: 'Interrupted. It may have run.' });
      const settle = (result: ToolResult): void => {
        this.#waiting.delete(id);
        signal.removeEventListener('abort', giveUp);
        resolve(result);
      };
      if (signal.aborted) return giveUp();
      signal.addEventListener('abort', giveUp);
      this.#waiting.set(id, settle);
      this.#emit({ type: 'team-request', id, name, args });
    });
  }
}

/** The lead's end. `tools` are those of the member on whose connection the request came. Never rejects. */
export async function answerRequest(
  { id, name, args }: EventOf<'team-request'>,
  tools: readonly Tool[],
  workspace: string,
): Promise<CommandOf<'team-response'>> {
  // A member in this process may still be inside the transaction that it asked from.
  await Promise.resolve();
  try {
    const tool = tools.find((each) => each.name === name);
    if (!tool) throw new UserError(`Only the lead can call ${name}.`);
    const context = standaloneToolContext(workspace, new AbortController().signal, id);
    return { type: 'team-response', id, result: await tool.prepare(args, workspace).run(context) };
  } catch (error) {
    return { type: 'team-response', id, result: { status: 'error', title: name, output: messageOf(error) } };
  }
}
