import type { LanguageModelV3Prompt } from '@ai-sdk/provider';

const FILLERS = { user: 'Go on.', assistant: 'Noted.' };

/**
 * The chat templates of Mistral and Gemma models want the user and the assistant to take turns, not counting
 * calls and results. A follow-up or an interruption breaks that, so this fills in the missing turns.
 */
export function alternate(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  let due: 'user' | 'assistant' = 'user';
  return prompt.flatMap((message): LanguageModelV3Prompt => {
    if (message.role === 'system' || message.role === 'tool') return [message];
    if (message.content.some(({ type }) => type === 'tool-call')) return [message];
    if (message.role !== due)
      return [{ role: due, content: [{ type: 'text', text: FILLERS[due] }] }, message];
    due = due === 'user' ? 'assistant' : 'user';
    return [message];
  });
}
