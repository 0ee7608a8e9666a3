import { z } from 'zod';

/** One step of the model's plan. */
export const todoSchema = z.object({
  text: z.string().trim().min(1).max(500),
  status: z.enum(['pending', 'in_progress', 'completed']),
});
export type Todo = z.infer<typeof todoSchema>;
