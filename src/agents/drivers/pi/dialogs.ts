import { type Fields, fieldsOf, parseFields, stringOf } from '../../../system/fields.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { oneLine } from '../../../system/text.ts';
import type { OpenCalls } from '../open-calls.ts';
import { ALLOW, APPROVAL } from './extension.ts';
import { piToolUse } from './tools.ts';

const WAITS_FOR_ANSWER = ['select', 'confirm', 'input', 'editor'];

/** Answers what one of pi's extensions wants to show, if pi waits for an answer. */
export async function answerDialog(
  request: Fields,
  calls: OpenCalls,
  listener: DriverListener,
): Promise<Fields | undefined> {
  const { method, title, placeholder } = request;
  const call = title === APPROVAL ? parseFields(stringOf(placeholder) ?? '') : undefined;
  if (call) {
    const use = piToolUse(String(call.toolCallId), String(call.toolName), fieldsOf(call.input));
    const approval = await calls.approve(use);
    return { value: approval.allowed ? ALLOW : `Not run. ${approval.reason}` };
  }
  if (!WAITS_FOR_ANSWER.includes(String(method))) return undefined;
  listener.warn(`baton dismissed a question from one of pi's extensions: ${oneLine(String(title))}`);
  return { cancelled: true };
}
