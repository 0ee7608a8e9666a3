import { z } from 'zod';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import type { Answer, Choice } from '../protocol/question.ts';
import { defineTool, type Outcome } from './define-tool.ts';
import { titled } from './title.ts';

/** With the user's own answer, as many as a dialog shows without scrolling. */
const MAX_CHOICES = 7;
const OWN_ANSWER: Choice = { id: 'own', label: 'Something else…', input: { placeholder: 'your answer' } };

export function askUserFeature(host: SessionHost): Feature {
  const tool = defineTool({
    name: 'ask_user',
    description:
      'Ask the user one question and wait. Only for a decision that is theirs and that you cannot look up. They can pick a choice or write their own answer.',
    schema: z.object({
      question: z.string().trim().min(1).max(4000),
      choices: z
        .array(z.string().trim().min(1).max(200))
        .max(MAX_CHOICES)
        .optional()
        .describe('Short, best first'),
    }),
    effect: 'internal',
    async run({ question, choices: labels = [] }, { signal }) {
      const choices = [...labels.map((label, index) => ({ id: String(index), label })), OWN_ANSWER];
      return report(await host.ask({ kind: 'choice', title: question, choices }, signal), choices, signal);
    },
    title: ({ question }, result) => titled(question, result?.summary),
  });
  return { tools: () => [tool] };
}

function report(answer: Answer, choices: Choice[], signal: AbortSignal): Outcome & { summary?: string } {
  if (signal.aborted) return { status: 'error', output: 'Interrupted by the user.' };
  if (answer.type === 'unattended') {
    const output = 'Nobody is there to answer. Take the safest reasonable course, and say what you assumed.';
    return { output, summary: 'nobody to ask' };
  }
  const choice = answer.type === 'choice' ? choices.find(({ id }) => id === answer.id) : undefined;
  const text = choice?.input && answer.type === 'choice' ? answer.text?.trim() : choice?.label;
  if (text) return { output: `The user answered: ${text}`, summary: text };
  const output = 'The user chose not to answer. Do not ask again: go on without it, or end your turn.';
  return { output, summary: 'not answered' };
}
