import type { z } from 'zod';
import { messageOf } from '../system/errors.ts';
import { clipMiddle, oneLine } from '../system/text.ts';
import type { Access, Effect, PreparedCall, Tool, ToolContext, ToolResult } from '../protocol/tool.ts';
import { describeArguments, parseArguments } from './arguments.ts';
import { BLANK } from './title.ts';
import { unquote } from './unquote.ts';

/** The most characters that one call adds to the conversation. */
export const MAX_OUTPUT = 30_000;
const MAX_TITLE = 160;

/** Of a change that has been made. An approval shows all of it. */
export const MAX_DIFF = 200_000;

/** What `run` returns. It may hold more, for `title` to use. The status defaults to `ok`. */
export type Outcome = Pick<ToolResult, 'output'> & Partial<Omit<ToolResult, 'title' | 'output'>>;

export interface ToolDefinition<Schema extends z.ZodObject, Result extends Outcome> {
  name: string;
  description: string;
  schema: Schema;
  /** What the model is told to send, where `schema` does not say. */
  inputSchema?: Tool['inputSchema'];
  effect: Effect;
  /** By default, only tools that read run beside their neighbours. */
  parallel?: boolean;
  /** By default, an argument that is null counts as left out. */
  keepsNulls?: boolean;
  access?(args: z.output<Schema>, workspace: string): Partial<Access>;
  /** The diff that the call would make. */
  preview?(args: z.output<Schema>, workspace: string): Promise<string | undefined>;
  /** What it throws becomes an error result. */
  run(args: z.output<Schema>, context: ToolContext): Promise<Result>;
  /**
   * Leaves out the tool's name. There is no result while the call runs, or if it threw.
   * Write it after `run`, so that TypeScript has inferred the result's type by then.
   */
  title(args: z.output<Schema>, result: Result | undefined, workspace: string): string;
}

/** Adds what every tool needs: validation, bounded output, safe titles, and failures as results. */
export function defineTool<Schema extends z.ZodObject, Result extends Outcome>(
  definition: ToolDefinition<Schema, Result>,
): Tool {
  const { name, description, schema, effect, parallel = effect === 'read' } = definition;
  let { inputSchema } = definition;
  const described = (): Tool['inputSchema'] => (inputSchema ??= describeArguments(schema));

  function prepare(input: unknown, workspace: string): PreparedCall {
    const args = parseArguments(name, schema, unquote(input, described()), definition.keepsNulls);
    const titleOf = (result?: Result): string =>
      oneLine(definition.title(args, result, workspace), MAX_TITLE).toWellFormed() || BLANK;
    const title = titleOf();
    const access = definition.access?.(args, workspace);

    async function run(context: ToolContext): Promise<ToolResult> {
      try {
        const result = await definition.run(args, context);
        const { status = 'ok', output, images, diff, metadata, consumes } = result;
        return {
          status,
          title: titleOf(result),
          output: bounded(output),
          images,
          diff: diff && clipMiddle(diff, MAX_DIFF),
          metadata,
          consumes,
        };
      } catch (error) {
        return { status: 'error', title, output: bounded(messageOf(error)) };
      }
    }

    return {
      title,
      access: { ...access, effect: access?.effect ?? effect },
      preview: async () => definition.preview?.(args, workspace),
      run,
    };
  }

  return {
    name,
    description,
    effect,
    parallel,
    prepare,
    get inputSchema() {
      return described();
    },
  };
}

function bounded(output: string): string {
  return clipMiddle(output, MAX_OUTPUT).toWellFormed();
}
