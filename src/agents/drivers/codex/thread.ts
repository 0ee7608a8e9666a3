import { join } from 'node:path';
import { codexHome } from '../../../config/agent-homes.ts';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import type { DriverTerms } from '../../../protocol/driver.ts';
import { messageOf } from '../../../system/errors.ts';
import type { AppServer } from './app-server.ts';
import { gitRoots } from './git-roots.ts';

const LOCKED =
  'This session is open in another Codex. Quit that one and try again; its lock can last a minute longer.';

/** Starts or resumes a thread on baton's terms. */
export async function openThread(
  server: AppServer,
  terms: DriverTerms,
): Promise<{ id: string; path: unknown; model?: string; effort: unknown }> {
  // Plan mode and background terminals are in the experimental part of the protocol.
  await server.call('initialize', {
    clientInfo: { name: 'baton', version: '0' },
    capabilities: { experimentalApi: true },
  });
  server.process.write({ method: 'initialized' });
  // Without a login it would retry for a long while before saying so.
  const login = await server.call('account/read', {}).catch((): Fields => ({}));
  if (login.requiresOpenaiAuth && !login.account) throw new Error('It is not logged in.');

  const settings = settingsOf(terms, terms.readOnly ? sealedProfile(terms) : await gitRoots(server, terms));
  const opening = terms.resume
    ? server.call(terms.ephemeral ? 'thread/fork' : 'thread/resume', {
        ...settings,
        threadId: terms.resume,
        excludeTurns: true,
      })
    : server.call('thread/start', settings);
  const { thread, model, sandbox, reasoningEffort } = await opening.catch((error: unknown) => {
    throw messageOf(error).includes('active writer') ? new Error(LOCKED) : error;
  });
  if (terms.readOnly && fieldsOf(sandbox).type !== 'readOnly') {
    throw new Error(
      'It did not take the read-only sandbox that baton asked for. Update Codex and try again.',
    );
  }
  const id = stringOf(fieldsOf(thread).id);
  if (!id)
    throw new Error('It opened a session without an id. This version may be too old or too new for baton.');
  return { id, path: fieldsOf(thread).path, model: stringOf(model), effort: reasoningEffort };
}

/** `untrusted` is the policy that asks the most, so baton's own mode decides, whichever it is. */
function settingsOf(terms: DriverTerms, sandboxConfig: Fields): Fields {
  const { workspace, model, readOnly, mcpServers } = terms;
  const servers = mcpServers.map(({ name, timeoutMs, ...launch }) => [
    `mcp_servers.${name}`,
    { ...launch, default_tools_approval_mode: 'approve', tool_timeout_sec: timeoutMs && timeoutMs / 1000 },
  ]);
  return {
    // A new thread has the process's folder. Told of it, Codex would save it as trusted in the user's settings.
    ...(terms.resume && { cwd: workspace }),
    ...(terms.ephemeral && { ephemeral: true }),
    model,
    ...(readOnly ? { approvalPolicy: 'never' } : { approvalPolicy: 'untrusted', sandbox: 'workspace-write' }),
    // The user's settings may name a model as the reviewer, which would answer in baton's place.
    approvalsReviewer: 'user',
    config: { ...Object.fromEntries(servers), ...sandboxConfig },
  };
}

/**
 * A command that the user's Codex rules allow runs outside the plain read-only sandbox, and can write.
 * Codex never lifts a sandbox that hides a file, so this one hides its login.
 */
function sealedProfile(terms: DriverTerms): Fields {
  // It would take a name such as `[id]` for a pattern that does not match it.
  const given = (terms.hidden ?? []).map((path) => path.replace(/[*[\]{}\\]/g, '?'));
  const hidden = [join(codexHome(terms, terms.workspace), 'auth.json'), ...given];
  const filesystem = { ':root': 'read', ...Object.fromEntries(hidden.map((path) => [path, 'deny'])) };
  return { default_permissions: 'baton-read-only', 'permissions.baton-read-only': { filesystem } };
}
