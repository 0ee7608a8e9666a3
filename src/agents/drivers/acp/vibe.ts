import type { Driver } from '../../../protocol/driver.ts';
import { fieldsOf } from '../../../system/fields.ts';
import { acpDriver } from './driver.ts';

export function vibeDriver(loginHint: string): Driver {
  return acpDriver({
    name: 'Mistral Vibe',
    loginHint,
    launch: () => ({ args: [] }),
    // In its usual mode it edits without asking.
    mode: 'ask',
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
