import { z } from 'zod';

export const reasoningDetailSchema = z.record(z.string(), z.json());
export type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;

/** OpenRouter streams a signed thought in pieces, and wants it back whole. Encrypted ones arrive whole. */
export function appendDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature;
  if (!continues || piece.type === 'reasoning.encrypted') return void details.push(piece);
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  Object.assign(last, piece, { [field]: [last[field], piece[field]].join('') });
}
