import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import type { DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { ApprovalMode, SlashInfo } from '../../../protocol/event.ts';
import { messageOf } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import type { AgentProcess } from '../agent-process.ts';
import type { OpenCalls } from '../open-calls.ts';
import { allow, deny, DIALOGS, isPlanFile } from './dialogs.ts';
import { claudeToolUse } from './tools.ts';

/** A hook that says "ask" outranks the allow rules in Claude's settings, and its own idea of what is safe. */
const HOOKS = { PreToolUse: [{ hookCallbackIds: ['ask-baton'] }] };
const ASK = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } };

/** The requests that baton and Claude make of each other, beside the conversation. */
export class ClaudeControl {
  readonly #asking = new Map<unknown, AbortController>();
  readonly #agent: AgentProcess;
  readonly #calls: OpenCalls;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  #isPlanning: boolean;
  #isSubmitting = false;

  constructor(agent: AgentProcess, calls: OpenCalls, terms: DriverTerms, listener: DriverListener) {
    this.#agent = agent;
    this.#calls = calls;
    this.#terms = terms;
    this.#listener = listener;
    this.#isPlanning = terms.approval === 'plan';
  }

  async initialize(): Promise<void> {
    const listener = this.#listener;
    const {
      hooks_applied: hooked,
      commands,
      models,
    } = await this.request({ subtype: 'initialize', hooks: HOOKS });
    listener.commands?.(commandsOf(commands));
    listener.models?.(
      listOf(models).map(({ value, displayName, description }) => ({
        id: String(value),
        label: String(displayName ?? value),
        detail: stringOf(description),
      })),
    );
    if (hooked === false)
      listener.warn('Claude Code refused hooks, so what its settings allow runs unasked.');
    if (this.#terms.mcpServers.length === 0) return;
    // On the command line, any user of this machine could read the servers' environment.
    const servers = Object.fromEntries(
      this.#terms.mcpServers.map(({ name, timeoutMs, ...rest }) => [
        name,
        { type: 'stdio', ...rest, timeout: timeoutMs },
      ]),
    );
    const { errors } = await this.request({ subtype: 'mcp_set_servers', servers });
    for (const [name, error] of Object.entries(fieldsOf(errors))) {
      listener.warn(`Claude Code could not start the MCP server ${name}: ${oneLine(String(error), 200)}`);
    }
  }

  async interrupt(): Promise<void> {
    await this.request({ subtype: 'interrupt', cancel_queued: true });
  }

  /** Claude asks baton in every other mode, so only plan mode concerns it. */
  async setMode(approval: ApprovalMode): Promise<void> {
    if (this.#isPlanning === (approval === 'plan')) return;
    this.#isPlanning = approval === 'plan';
    // An approved plan takes Claude out by itself, and it would refuse that call if it were out already.
    if (this.#isSubmitting && !this.#isPlanning) return;
    await this.request({ subtype: 'set_permission_mode', mode: this.#isPlanning ? 'plan' : 'default' });
  }

  hear({ type, subtype, request_id: id, request, response, commands, permissionMode }: Fields): void {
    if (subtype === 'commands_changed') this.#listener.commands?.(commandsOf(commands));
    if (subtype === 'status' && permissionMode === 'plan' && !this.#isPlanning) {
      this.#isPlanning = true;
      this.#listener.enteredPlanMode?.();
    }
    if (type === 'control_response') this.#agent.reply(fieldsOf(response).request_id, fieldsOf(response));
    if (type === 'control_cancel_request') this.#asking.get(id)?.abort();
    if (type === 'control_request') void this.#answer(id, fieldsOf(request));
  }

  async request(request: Fields): Promise<Fields> {
    const reply = await this.#agent.request((id) => ({ type: 'control_request', request_id: id, request }));
    if (reply.subtype === 'error')
      throw this.#agent.failure(stringOf(reply.error) ?? 'It refused a request.');
    return fieldsOf(reply.response);
  }

  /** Claude waits for an answer, so even a request that baton does not know gets one. */
  async #answer(id: unknown, request: Fields): Promise<void> {
    const send = (reply: Fields): void =>
      this.#agent.write({ type: 'control_response', response: { request_id: id, ...reply } });
    if (request.subtype === 'hook_callback') return send({ subtype: 'success', response: ASK });
    if (request.subtype !== 'can_use_tool')
      return send({ subtype: 'error', error: 'baton cannot answer this.' });
    const asking = new AbortController();
    this.#asking.set(id, asking);
    const response = await this.#permission(request, asking.signal).catch((error: unknown) =>
      deny(messageOf(error)),
    );
    this.#asking.delete(id);
    if (!asking.signal.aborted) send({ subtype: 'success', response });
  }

  async #permission(request: Fields, withdrawn: AbortSignal): Promise<Fields> {
    const tool = stringOf(request.tool_name) ?? 'tool';
    const input = fieldsOf(request.input);
    const use = claudeToolUse(String(request.tool_use_id), tool, input);
    const dialog = DIALOGS.get(tool);
    if (dialog) {
      this.#calls.start(use);
      const wasPlanning = this.#isPlanning;
      this.#isSubmitting = tool === 'ExitPlanMode';
      const response = await this.#agent.awaitUser(dialog(input, this.#listener, withdrawn));
      this.#isSubmitting = false;
      // The user left plan mode while the plan was on the screen, without approving it.
      if (wasPlanning && !this.#isPlanning && tool === 'ExitPlanMode' && response.behavior === 'deny')
        await this.request({ subtype: 'set_permission_mode', mode: 'default' });
      return response;
    }
    use.internal ||=
      this.#terms.mcpServers.some(({ name }) => tool.startsWith(`mcp__${name}__`)) ||
      (this.#isPlanning && ['write', 'edit'].includes(use.name) && isPlanFile(use.path ?? '', this.#terms));
    const approval = await this.#calls.approve(use, withdrawn);
    return approval.allowed ? allow(input) : deny(approval.reason);
  }
}

/** An alias is a command too: `/review` is one. Names that start with underscores are for Claude's own use. */
function commandsOf(commands: unknown): SlashInfo[] {
  return listOf(commands).flatMap(({ name, aliases, description, argumentHint }) =>
    [name, ...(Array.isArray(aliases) ? aliases : [])]
      .map(String)
      .filter((each) => !each.startsWith('__'))
      .map((each) => ({
        name: each,
        summary: stringOf(description) ?? '',
        argument: stringOf(argumentHint),
      })),
  );
}
