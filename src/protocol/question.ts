import { z } from 'zod';

const choiceSchema = z.object({
  id: z.string(),
  label: z.string(),
  detail: z.string().optional(),
  /** It turns down what is asked, as the choice `no` always does. */
  refuses: z.boolean().optional(),
  /** Picking this choice asks for a line of text as well. */
  input: z
    .object({
      placeholder: z.string().optional(),
      initial: z.string().optional(),
      secret: z.boolean().optional(),
    })
    .optional(),
});
export type Choice = z.infer<typeof choiceSchema>;

/** Every dialog is one of these: approvals, pickers and the model's own questions. */
export const questionSchema = z.object({
  id: z.string(),
  /** An approval comes unasked, so a screen must not let stray typing answer it. */
  kind: z.enum(['approval', 'choice']),
  /** The sub-agent that asks, when it is not the session itself. */
  from: z.string().optional(),
  /** The next step of a form that the user has just answered, so it is expected even while a call runs. */
  followsUp: z.boolean().optional(),
  /** The tool call that an approval is for. */
  callId: z.string().optional(),
  title: z.string(),
  body: z.string().optional(),
  /** Of the body, which is otherwise plain text. */
  format: z.literal('markdown').optional(),
  diff: z.string().optional(),
  /** What the choices `session` and `saved` of an approval would allow. */
  rules: z.array(z.string()).optional(),
  /** Allow rules with which the call would have run unasked. Absent if there are none. */
  permittedBy: z.array(z.string()).optional(),
  /** A single choice with an `input` is a plain text prompt. */
  choices: z.array(choiceSchema).min(1),
});
export type Question = z.infer<typeof questionSchema>;
export type NewQuestion = Omit<Question, 'id'>;

export const answerSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('choice'), id: z.string(), text: z.string().optional() }),
  z.object({ type: z.literal('dismissed') }),
  /** Nobody is there to ask, as in `baton run`. */
  z.object({ type: z.literal('unattended') }),
]);
export type Answer = z.infer<typeof answerSchema>;
