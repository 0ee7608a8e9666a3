import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import type { DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { oneLine } from '../../../system/text.ts';
import type { AgentProcess } from '../agent-process.ts';
import type { OpenCalls } from '../open-calls.ts';
import { claudeToolUse } from './tools.ts';

/** A hook that says "ask" outranks the allow rules in Claude's settings, and its own idea of what is safe. */
const HOOKS = { PreToolUse: [{ hookCallbackIds: ['ask-baton'] }] };
const ASK = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } };

/** The requests that baton and Claude make of each other, beside the conversation. */
export class ClaudeControl {
  readonly #asking = new Map<unknown, AbortController>();
  readonly #agent: AgentProcess;
  readonly #calls: OpenCalls;
  readonly #servers: DriverTerms['mcpServers'];

  constructor(agent: AgentProcess, calls: OpenCalls, { mcpServers }: DriverTerms) {
    this.#agent = agent;
    this.#calls = calls;
    this.#servers = mcpServers;
  }

  async initialize(listener: DriverListener): Promise<void> {
    const { hooks_applied: hooked } = await this.#request({ subtype: 'initialize', hooks: HOOKS });
    if (hooked === false)
      listener.warn('Claude Code refused hooks, so what its settings allow runs unasked.');
    if (this.#servers.length === 0) return;
    // On the command line, any user of this machine could read the servers' environment.
    const servers = Object.fromEntries(
      this.#servers.map(({ name, timeoutMs, ...rest }) => [
        name,
        { type: 'stdio', ...rest, timeout: timeoutMs },
      ]),
    );
    const { errors } = await this.#request({ subtype: 'mcp_set_servers', servers });
    for (const [name, error] of Object.entries(fieldsOf(errors))) {
      listener.warn(`Claude Code could not start the MCP server ${name}: ${oneLine(String(error), 200)}`);
    }
  }

  async interrupt(): Promise<void> {
    await this.#request({ subtype: 'interrupt', cancel_queued: true });
  }

  hear({ type, request_id: id, request, response }: Fields): void {
    if (type === 'control_response') this.#agent.reply(fieldsOf(response).request_id, fieldsOf(response));
    if (type === 'control_cancel_request') this.#asking.get(id)?.abort();
    if (type === 'control_request') void this.#answer(id, fieldsOf(request));
  }

  async #request(request: Fields): Promise<Fields> {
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
    const response = await this.#permission(request, asking.signal);
    this.#asking.delete(id);
    if (!asking.signal.aborted) send({ subtype: 'success', response });
  }

  async #permission(request: Fields, withdrawn: AbortSignal): Promise<Fields> {
    const tool = stringOf(request.tool_name) ?? 'tool';
    const input = fieldsOf(request.input);
    const use = claudeToolUse(String(request.tool_use_id), tool, input);
    use.internal ||= this.#servers.some(({ name }) => tool.startsWith(`mcp__${name}__`));
    const approval = await this.#calls.approve(use, withdrawn);
    return approval.allowed
      ? { behavior: 'allow', updatedInput: input }
      : { behavior: 'deny', message: approval.reason };
  }
}
