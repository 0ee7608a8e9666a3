/**
 * The messages to mark for Claude's cache: the first, which covers the tools and system prompt, and the last. The end of
 * the previous request is marked too, because the server looks back only 20 blocks for it, and many calls add more.
 */
export function cacheMarks(messages: readonly { role: string }[]): number[] {
  return [0, messages.findLastIndex(({ role }) => role === 'assistant') - 1, messages.length - 1];
}
