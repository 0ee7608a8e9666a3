import { type Fields, fieldsOf, numberOf, stringOf } from '../../../system/fields.ts';
import { countOf, recordedCost } from '../counts.ts';
import type { CountUsage } from '../reader.ts';

/** A message of several steps has the tokens of its last alone, so the steps are counted where they are recorded. */
export function countMessage(info: Fields, parts: Fields[], count: CountUsage): void {
  if (info.role !== 'assistant') return;
  const earliest = fieldsOf(info.metadata);
  const reply = { ...info, ...fieldsOf(earliest.assistant) };
  const { created, completed } = fieldsOf(info.time ?? earliest.time);
  const steps = parts.filter((part) => part.type === 'step-finish' && part.tokens);

  for (const [step, { tokens, cost }] of (steps.length > 0 ? steps : [reply]).entries()) {
    const { input, output, total, cache } = fieldsOf(tokens);
    const { read, write } = fieldsOf(cache);
    const inputTokens = countOf(input) + countOf(read) + countOf(write);
    count({
      // A fork gives its copies new ids, but keeps their times.
      id: [created, completed, step, inputTokens].join(':'),
      at: numberOf(created) ?? 0,
      model: stringOf(reply.modelID),
      inputTokens,
      cachedTokens: countOf(read),
      cacheWriteTokens: countOf(write),
      // Whether `output` takes in the reasoning depends on the version and the provider.
      outputTokens: Math.max(countOf(output), countOf(total) - inputTokens),
      cost: recordedCost(cost),
    });
  }
}
