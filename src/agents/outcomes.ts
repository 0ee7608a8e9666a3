import type { Outcome } from '../tools/define-tool.ts';
import type { Child } from './child.ts';
import type { Report } from './record.ts';
import type { Supervisor } from './supervisor.ts';

/** Shows a report in place of its notice. */
export function reported({ handle }: Child, { state, text, noticeId }: Report): Outcome {
  return {
    status: state === 'done' ? 'ok' : 'error',
    output: `${text}\n\n[${handle} ${state}]`,
    consumes: [noticeId],
  };
}

export function stillWorking(child: Child, supervisor: Supervisor): Outcome {
  return {
    output: `${supervisor.describe(child)}\nIt is in the background. Its answer will come as a notice.`,
    metadata: { stillWorking: true },
  };
}
