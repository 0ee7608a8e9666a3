import { z } from 'zod';
import { messageOf } from '../../system/errors.ts';
import type { ModelCall } from '../../protocol/model.ts';
import { clip, oneLine } from '../../system/text.ts';
import type { PreparedCall, Tool } from '../../protocol/tool.ts';
import type { ToolCall } from '../../protocol/transcript.ts';
import { unquote } from '../../tools/unquote.ts';

/** Servers may have thousands of tools. */
const MAX_NAMES = 4000;

const forwardedSchema = z.object({
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()).nullish(),
});

/** A call that the model made: ready to run, or with the reason why it cannot. */
export type PlannedCall = { call: ToolCall } & ({ tool: Tool; prepared: PreparedCall } | { problem: string });

export function planCall(asked: ModelCall, listed: readonly Tool[], workspace: string): PlannedCall {
  const tools = [...listed, ...listed.flatMap((each) => each.forwardsTo ?? [])];
  const made = forwarded(asked, listed) ?? asked;
  const { id, args } = made;
  const name = oneLine(made.name, 64) || 'tool';
  const refuse = (title: string, problem: string): PlannedCall => ({
    call: { id, name, args, title },
    problem,
  });

  const tool = tools.find((each) => each.name === made.name);
  if (!tool) {
    const names = clip([...new Set(tools.map((each) => each.name))].join(', '), MAX_NAMES);
    return refuse('no such tool', `There is no tool named "${name}" here. The tools are: ${names}.`);
  }
  if (made.malformed) return refuse('unreadable arguments', made.malformed);
  try {
    const prepared = tool.prepare(args, workspace);
    return { call: { id, name, args, title: prepared.title }, tool, prepared };
  } catch (error) {
    return refuse('invalid arguments', messageOf(error));
  }
}

/** Rules, hooks and the user must see the tool that will really run. */
function forwarded(call: ModelCall, tools: readonly Tool[]): ModelCall | undefined {
  const through = tools.find(({ name }) => name === call.name);
  if (!through?.forwardsTo) return undefined;
  const { data } = forwardedSchema.safeParse(unquote(call.args, through.inputSchema));
  return data && { ...call, name: data.name, args: data.arguments ?? {} };
}

export function isParallel(planned: PlannedCall): boolean {
  return 'problem' in planned || planned.tool.parallel;
}

/** Splits calls, in order, into the runs of them that may go at the same time. */
export function inBatches(calls: readonly PlannedCall[]): PlannedCall[][] {
  const batches: PlannedCall[][] = [];
  for (const planned of calls) {
    const open = batches.at(-1);
    if (open?.every(isParallel) && isParallel(planned)) open.push(planned);
    else batches.push([planned]);
  }
  return batches;
}
