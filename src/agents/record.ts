import { z } from 'zod';
import { roleSchema } from '../protocol/child.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import { messageSchema, type NewMessage } from '../protocol/inbox.ts';
import { oneLine } from '../system/text.ts';

const reportSchema = z.object({
  state: z.enum(['done', 'failed', 'stopped']),
  text: z.string(),
  /** The notice that carries it. A tool result that shows the report consumes this. */
  noticeId: z.string(),
  /** How long the work took, and the tokens that the agent has used in all. */
  seconds: z.number().optional(),
  tokens: z.number().optional(),
});
export type ChildReport = z.infer<typeof reportSchema>;
export type Ending = Pick<ChildReport, 'state' | 'text'>;

/** All that it takes to continue a child, whatever has become of its type's file. */
const childRecordSchema = z.object({
  handle: z.string(),
  sessionId: z.string(),
  /** Another vendor's agent. Absent if it is a baton. */
  agent: z.string().optional(),
  /** Who answers after a failover, if that is another: a vendor's agent, or `baton`. */
  standIn: z.string().optional(),
  /** The answering agent's own id for the session, once it has one. */
  vendorSession: z.string().optional(),
  /** The first line of its task. */
  title: z.string(),
  workspace: z.string(),
  role: roleSchema,
  /** Absent if it uses its parent's. */
  model: z.string().optional(),
  launcher: z.array(z.string()).optional(),
  /** Where an earlier baton kept unsent messages. They are moved to the session's outbox when the record is read. */
  outbox: z.array(messageSchema),
  /** When the user took it over, while that lasts. The name is in stored data. */
  lentAt: z.number().optional(),
  /** How its last work ended. */
  report: reportSchema.optional(),
});
export type ChildRecord = z.infer<typeof childRecordSchema>;

/** The vendor's agent that has its conversation now. Nothing if a baton has. */
export function answeringAgent({ agent, standIn = agent }: ChildRecord): string | undefined {
  return standIn === 'baton' ? undefined : standIn;
}

/** `1m 5s · 12k tokens`, as far as that is known. */
function costOf({ seconds, tokens }: ChildReport): string {
  const time =
    seconds !== undefined && `${seconds >= 60 ? `${Math.floor(seconds / 60)}m ` : ''}${seconds % 60}s`;
  const used = tokens && `${tokens.toLocaleString('en', { notation: 'compact' }).replace('K', 'k')} tokens`;
  return [time, used].filter(Boolean).join(' · ');
}

export function noticeOf({ handle }: ChildRecord, report: ChildReport): NewMessage {
  const { state, text, noticeId } = report;
  const headline = `${handle} ${state === 'done' ? 'finished' : state}`;
  return {
    id: noticeId,
    kind: 'notice',
    from: handle,
    title: [headline, costOf(report), oneLine(text, 160)].filter(Boolean).join(' · '),
    text: `${headline}.\n\n${text}`,
  };
}

export function recordSlot(host: SessionHost, handle: string): Slot<ChildRecord> {
  return host.slot(`agent:${handle}`, childRecordSchema);
}
