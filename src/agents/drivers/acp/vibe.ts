import type { Driver } from '../../../protocol/driver.ts';
import { fieldsOf, stringOf } from '../../../system/fields.ts';
import { acpDriver } from './driver.ts';

export function vibeDriver(loginHint: string): Driver {
  return acpDriver({
    name: 'Mistral Vibe',
    loginHint,
    launch: () => ({ args: [] }),
    // In its usual mode it edits without asking.
    mode: 'ask',
    retryIn: ({ method, params }) =>
      method === '_session/retrying' ? stringOf(fieldsOf(params).detail) : undefined,
    // It says this only after it has tried for five minutes.
    limitReached: /^Rate limit exceeded for /,
    sumsUsage: true,
    usageIn(update) {
      const { promptTokens, completionTokens, cachedTokens, totalTokens } = fieldsOf(update['_meta']);
      return {
        inputTokens: promptTokens,
        outputTokens: completionTokens,
        cachedReadTokens: cachedTokens,
        totalTokens,
      };
    },
  });
}
