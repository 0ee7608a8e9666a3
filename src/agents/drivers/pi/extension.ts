import { join } from 'node:path';
import { locatePaths } from '../../../config/paths.ts';
import { writePrivateFile } from '../../../system/private-file.ts';

/** The title of the dialog that stands for an approval, and of the status that shows the extension to be loaded. */
export const APPROVAL = 'baton-approval';
/** Any other answer is the reason for a refusal. */
export const ALLOW = 'baton-allow';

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
