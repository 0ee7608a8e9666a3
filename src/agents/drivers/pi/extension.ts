import { join } from 'node:path';
import { locatePaths } from '../../../config/paths.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import type { Choice } from '../../../protocol/question.ts';
import { type Fields, fieldsOf, parseFields, stringOf } from '../../../system/fields.ts';
import { writePrivateFile } from '../../../system/private-file.ts';
import { oneLine } from '../../../system/text.ts';
import type { OpenCalls } from '../open-calls.ts';
import { piToolUse } from './tools.ts';

/** The title of the dialog that stands for an approval, and of the status that shows the extension to be loaded. */
export const APPROVAL = 'baton-approval';
/** Any other answer is the reason for a refusal. */
const ALLOW = 'baton-allow';

/** pi has no approvals, but an extension can block a call, and over RPC its dialogs go to the client. */
const SOURCE = `export default function (pi) {
  pi.on('session_start', (_, { ui }) => ui.setStatus('${APPROVAL}', 'on'));
  pi.on('tool_call', async ({ toolCallId, toolName, input }, { ui, signal }) => {
    const answer = await ui.input('${APPROVAL}', JSON.stringify({ toolCallId, toolName, input }), { signal });
    if (answer !== '${ALLOW}') return { block: true, reason: answer ?? 'The call was not approved.' };
  });
}
`;

/** pi loads extensions only from files. Resolves with its path. */
export async function writeExtension(env: NodeJS.ProcessEnv): Promise<string> {
  const path = join(locatePaths(env).dataDir, 'pi-approval.js');
  await writePrivateFile(path, SOURCE);
  return path;
}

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
  const choices = choicesOf(request);
  // pi answers for the user once its time is up.
  const expiry = typeof request.timeout === 'number' ? AbortSignal.timeout(request.timeout) : undefined;
  const question = {
    kind: 'choice',
    title: String(title),
    body: stringOf(request.message),
    choices,
  } as const;
  const answer = await listener.ask?.(question, expiry).catch(() => undefined);
  if (answer?.type === 'choice') {
    return method === 'confirm' ? { confirmed: answer.id === 'Yes' } : { value: answer.text ?? answer.id };
  }
  if (answer?.type !== 'dismissed')
    listener.warn(`baton dismissed a question from one of pi's extensions: ${oneLine(String(title))}`);
  return { cancelled: true };
}

function choicesOf({ method, options, placeholder, prefill }: Fields): Choice[] {
  const labels: unknown = method === 'confirm' ? ['Yes', 'No'] : options;
  if (Array.isArray(labels) && labels.length > 0)
    return labels.map(String).map((label) => ({ id: label, label }));
  return [
    {
      id: '',
      label: 'Your answer',
      input: { placeholder: stringOf(placeholder), initial: stringOf(prefill) },
    },
  ];
}
