import { resolve } from 'node:path';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import type { Approval, ApprovalRequest, DriverTerms } from '../../../protocol/driver.ts';
import { accessOf, callOf, commandIn } from '../tool-use.ts';
import { isEscalated } from './escalation.ts';
import { callOfItem } from './feed.ts';
import { changedPaths, commandUse, diffOf } from './items.ts';

type Approve = (request: ApprovalRequest, withdrawn: AbortSignal) => Promise<Approval>;

/** Answers what Codex asks, for its own sub-agents too. An approval is for one call, never for the session. */
export class Approvals {
  readonly #terms: DriverTerms;
  readonly #approve: Approve;
  /** A question names its item, which holds the details. */
  readonly #running = new Map<unknown, Fields>();
  /** The file of each thread, by its id. */
  readonly #transcripts = new Map<unknown, string | undefined>();

  constructor(terms: DriverTerms, approve: Approve) {
    this.#terms = terms;
    this.#approve = approve;
  }

  noteThread({ id, path }: Fields): void {
    this.#transcripts.set(id, stringOf(path));
  }

  observe(method: string, params: Fields): void {
    const item = fieldsOf(params.item);
    if (method === 'thread/started') this.noteThread(fieldsOf(params.thread));
    if (method === 'item/started') this.#running.set(item.id, item);
    if (method === 'item/completed') this.#running.delete(item.id);
  }

  async answer(method: string, params: Fields, withdrawn: AbortSignal): Promise<Fields | undefined> {
    const decide = async (request: ApprovalRequest | undefined): Promise<string> =>
      request && !this.#terms.readOnly && (await this.#approve(request, withdrawn)).allowed
        ? 'accept'
        : 'decline';
    switch (method) {
      case 'item/commandExecution/requestApproval':
        return { decision: await decide(await this.#command(params)) };
      case 'item/fileChange/requestApproval':
        return { decision: await decide(this.#change(params)) };
      case 'mcpServer/elicitation/request':
        return { action: await decide(this.#mcpCall(params)), content: null, _meta: null };
      // A standing grant would let later calls past baton.
      case 'item/permissions/requestApproval':
        return { permissions: {}, scope: 'turn' };
      default:
        return undefined;
    }
  }

  async #command(params: Fields): Promise<ApprovalRequest | undefined> {
    const { threadId, itemId, command, cwd, reason, additionalPermissions, networkApprovalContext } = params;
    const line = stringOf(command) ?? stringOf(this.#running.get(itemId)?.command);
    if (!line) return undefined;
    const use = commandUse(String(itemId), line);
    const access = { ...accessOf(use, this.#terms), host: stringOf(fieldsOf(networkApprovalContext).host) };
    access.command &&= commandIn(stringOf(cwd), access.command, this.#terms);
    // Codex gives a reason only for more than its sandbox allows. It is the model's, or that the command failed inside.
    if (reason || additionalPermissions || (await isEscalated(itemId, this.#transcripts.get(threadId))))
      access.leavesSandbox = stringOf(reason) ?? '';
    return { call: callOf({ ...use, args: { command: access.command } }, this.#terms), access };
  }

  #change({ itemId }: Fields): ApprovalRequest | undefined {
    const item = this.#running.get(itemId) ?? {};
    const call = callOfItem(item, this.#terms);
    const paths = changedPaths(item).map((path) => resolve(this.#terms.workspace, path));
    return call && paths.length > 0
      ? { call, access: { effect: 'write', paths }, diff: diffOf(item) }
      : undefined;
  }

  /** Codex asks about an MCP call as if the server were asking. A server's own forms are declined. */
  #mcpCall({ serverName, message, _meta: meta }: Fields): ApprovalRequest | undefined {
    if (fieldsOf(meta).codex_approval_kind !== 'mcp_tool_call') return undefined;
    const candidates = [...this.#running.values()].filter(({ server }) => server === serverName);
    const item =
      candidates.length === 1
        ? candidates[0]
        : candidates.find(({ tool }) => String(message).includes(`"${tool}"`));
    const call = item && callOfItem(item, this.#terms);
    return call && { call, access: { effect: 'execute' } };
  }
}
