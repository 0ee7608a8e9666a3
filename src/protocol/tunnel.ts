import { z } from 'zod';
import { liveSessionSchema } from './live.ts';
import { sessionTargetSchema } from './target.ts';

/** The first line to `baton __tunnel`. With a target, commands follow. Without one, it asks for the live sessions. */
export const tunnelRequestSchema = z.object({ target: sessionTargetSchema.optional() });
export type TunnelRequest = z.infer<typeof tunnelRequestSchema>;

/** What the far end says for itself, between the host's events. */
export const tunnelFrameSchema = z.discriminatedUnion('tunnel', [
  /** Whatever came before this was a login's banner. */
  z.object({ tunnel: z.literal('open'), version: z.number() }),
  z.object({ tunnel: z.literal('sessions'), sessions: z.array(liveSessionSchema) }),
  /** The oldest command that was on its way has been given to the host. */
  z.object({ tunnel: z.literal('carried') }),
  /** The host has closed the connection, and wrote `notes` as it ended. Without this frame, the link dropped. */
  z.object({ tunnel: z.literal('end'), notes: z.string() }),
]);
export type TunnelFrame = z.infer<typeof tunnelFrameSchema>;
