import type { Driver } from '../../../protocol/driver.ts';
import { acpDriver } from './driver.ts';

/** It logs these once no fallback of its own is left to take over. */
const FAILED_REQUEST =
  /agent\.conversation_loop: (?:Retrying API call in .*? error=|Non-retryable client error: |API call failed after \d+ retries\. )(.*?)(?: \| provider=.*)?$/;

export function hermesDriver(loginHint: string): Driver {
  return acpDriver({
    name: 'Hermes',
    loginHint,
    launch: ({ args = [] }) => ({ args }),
    sumsUsage: true,
    leavesCallsOpen: true,
    failedReply:
      /^(?:HTTP \d{3}\b|Error: |API call failed after |Invalid API response after |Billing or credits exhausted: |Context length exceeded|Request payload too large)/,
    failedRequest: (line) => FAILED_REQUEST.exec(line)?.[1],
    // It sends no input, and cuts the command short in the title.
    identify: ({ firstTitle, note }) =>
      firstTitle.startsWith('terminal: ') && note.startsWith('$ ')
        ? { args: { command: note.slice(2) } }
        : {},
  });
}
