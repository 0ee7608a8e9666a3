import { z } from 'zod';
import { locatePaths } from '../../../config/paths.ts';
import { isAsStrict } from '../../../config/trust.ts';
import { listed, Registry } from '../../../host/registry.ts';
import { approvalModeSchema, type SessionInfo } from '../../../protocol/event.ts';
import type { Tool } from '../../../protocol/tool.ts';
import { defineTool } from '../../../tools/define-tool.ts';
import type { Caller } from './caller.ts';
import { waitFor } from './wait.ts';
import { bareId } from '../../../protocol/session-id.ts';

/** Codex and the MCP SDKs give up on a call after 60 seconds. */
const MAX_WAIT_SECONDS = 45;

const sessionId = z.string().trim().overwrite(bareId).min(1).describe('Its id, or a unique start of it');
const messageText = z
  .string()
  .trim()
  .min(1)
  .describe('Plain text: /commands, !commands and @files are not expanded');

/** The tools of `baton mcp serve --sessions`. Once `closing` aborts, a wait answers with how things stand. */
export function sessionTools(caller: Caller, closing: AbortSignal): Tool[] {
  const modes = approvalModeSchema.options.filter((mode) => isAsStrict(mode, caller.mode));
  return [
    defineTool({
      name: 'session_list',
      description:
        "List baton's live sessions on this machine, as JSON. One that has finished its work may no longer be listed.",
      schema: z.object({}),
      effect: 'read',
      run: async () => ({
        output: JSON.stringify(new Registry(locatePaths(process.env)).live().map(listed)),
      }),
      title: () => '',
    }),
    defineTool({
      name: 'session_start',
      description: `Start a coding agent on a task in ${process.cwd()}, and return its session's id at once. It goes on if you quit. What its mode does not allow waits for the user.`,
      schema: z.object({
        prompt: messageText,
        agent: z
          .string()
          .trim()
          .toLowerCase()
          .min(1)
          .optional()
          .describe('baton, or another such as claude or codex if the user has allowed it'),
        approval: approvalModeSchema
          .optional()
          .describe(`One of ${modes.join(', ')}. The default is ${caller.mode}.`),
      }),
      effect: 'execute',
      parallel: true,
      run: async ({ prompt, agent, approval }) => ({
        output: receipt('Started', await caller.start(prompt, agent, approval)),
      }),
      title: ({ prompt }) => prompt,
    }),
    defineTool({
      name: 'session_send',
      description:
        'Send a message to a baton session in this folder, resuming it if it has ended. It cannot answer an approval or other question.',
      schema: z.object({
        session_id: sessionId,
        message: messageText,
        after_run: z
          .boolean()
          .optional()
          .describe('Deliver it when the present work is done, not at the next step'),
      }),
      effect: 'execute',
      parallel: true,
      async run({ session_id: id, message: text, after_run: afterRun }) {
        return {
          output: receipt(
            'Sent to',
            await caller.send(id, { text, when: afterRun ? 'after-run' : 'next-step' }),
          ),
        };
      },
      title: ({ message }) => message,
    }),
    defineTool({
      name: 'session_wait',
      description:
        'Wait until a baton session is done or needs the user, and return its answer or its question. If it is still working, call this again.',
      schema: z.object({
        session_id: sessionId,
        timeout_seconds: z
          .number()
          .min(0)
          .optional()
          .describe(`The default and the most is ${MAX_WAIT_SECONDS}`),
      }),
      effect: 'read',
      async run({ session_id: id, timeout_seconds: seconds = MAX_WAIT_SECONDS }, { signal }) {
        const ms = Math.ceil(Math.min(seconds, MAX_WAIT_SECONDS) * 1000);
        return { output: await waitFor(id, ms, AbortSignal.any([signal, closing])) };
      },
      title: ({ session_id: id }) => id,
    }),
  ];
}

function receipt(deed: string, { id, agent, approval }: SessionInfo): string {
  return `${deed} session ${id} (${agent}, ${approval} mode). session_wait gives its answer.`;
}
