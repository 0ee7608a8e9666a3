import type { Advice, Feature } from '../../protocol/feature.ts';
import type { PlannedCall } from './planned-call.ts';

type ReadyCall = Exclude<PlannedCall, { problem: string }>;

/** The call as the first feature with a say would have it. Throws if its new arguments are invalid. */
export async function advise(
  planned: ReadyCall,
  features: readonly Feature[],
  workspace: string,
  signal: AbortSignal,
): Promise<ReadyCall & { advice?: Advice }> {
  const { call, tool } = planned;
  for (const feature of features) {
    const advice = await feature.beforeApproval?.({ ...call, access: planned.prepared.access }, signal);
    if (!advice) continue;
    const { args, decision } = advice;
    if (args === undefined || decision === 'deny') return { ...planned, advice };
    const prepared = tool.prepare(args, workspace);
    return { tool, prepared, advice, call: { ...call, args, title: prepared.title } };
  }
  return planned;
}
