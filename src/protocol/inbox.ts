import { z } from 'zod';
import { imageSchema } from './transcript.ts';

/** Far above any typed or pasted prompt, and small enough to store and draw at once. */
export const MAX_MESSAGE_LENGTH = 2_000_000;

export const messageSchema = z.object({
  /** Chosen by the sender, so that sending the same message again is harmless. */
  id: z.string().min(1).max(200),
  kind: z.enum(['user', 'notice', 'mail', 'wakeup']).default('user'),
  text: z.string(),
  /** Only a user's message has any. */
  images: z.array(imageSchema).optional(),
  when: z.enum(['next-step', 'after-run']).default('next-step'),
  /** The one line that screens show for anything but a user's message. */
  title: z.string().optional(),
  from: z.string().optional(),
  /** Not delivered before this time. */
  dueAt: z.number().optional(),
});
export type Message = z.infer<typeof messageSchema>;
export type NewMessage = z.input<typeof messageSchema>;

export const pendingMessageSchema = messageSchema.extend({
  /**
   * `waiting` goes out as soon as it can. `held` never starts a run: a user's message stays until they
   * send it, any other joins the next run. `unconfirmed` is held too, but may already have reached
   * another vendor's agent.
   */
  state: z.enum(['waiting', 'held', 'unconfirmed']),
});
export type PendingMessage = z.infer<typeof pendingMessageSchema>;
