import type { AgentWork, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import { oneLine } from '../../../system/text.ts';
import type { AppServer } from './app-server.ts';
import { callOfItem, usageOf } from './feed.ts';
import { resultOf } from './items.ts';

const ENDINGS = new Map<unknown, AgentWork['state']>([
  ['completed', 'done'],
  ['failed', 'failed'],
]);

interface CodexSubAgent {
  id: string;
  title: string;
  /** The call that started it. */
  parent: string;
  said: string;
  totalTokens?: unknown;
}

/** Codex's own sub-agents. Each has a thread, and may work on after the turn that started it. */
export class SubAgents {
  readonly #server: AppServer;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #byThread = new Map<unknown, CodexSubAgent>();
  /** A thread's first turn can start before the call that made it has ended. */
  readonly #turnIds = new Map<unknown, unknown>();

  constructor(server: AppServer, terms: DriverTerms, listener: DriverListener) {
    this.#server = server;
    this.#terms = terms;
    this.#listener = listener;
  }

  /** Takes the notifications of every thread. */
  take(method: string, params: Fields): void {
    const item = fieldsOf(params.item);
    const turn = fieldsOf(params.turn);
    if (method === 'item/completed') this.#noteSpawn(item);
    if (method === 'turn/started') this.#turnIds.set(params.threadId, turn.id);
    const agent = this.#byThread.get(params.threadId);
    if (!agent) return;
    if (method === 'thread/tokenUsage/updated') this.#count(agent, fieldsOf(params.tokenUsage));
    if (method === 'turn/started') this.#report(agent, 'running');
    if (method === 'turn/completed') this.#report(agent, ENDINGS.get(turn.status) ?? 'stopped', agent.said);
    if (method === 'item/completed' && item.type === 'agentMessage') agent.said = stringOf(item.text) ?? '';

    const call = callOfItem(item, this.#terms);
    if (!call) return;
    if (method === 'item/started') this.#report(agent, 'running', call.title);
    if (!this.#server.process.working) return;
    if (method === 'item/started') this.#listener.callStart(call, agent.parent);
    if (method === 'item/completed') this.#listener.callEnd(resultOf(item));
  }

  async stop(id: string): Promise<void> {
    const [threadId] = [...this.#byThread].find(([, agent]) => agent.id === id) ?? [];
    if (threadId)
      await this.#server.call('turn/interrupt', { threadId, turnId: this.#turnIds.get(threadId) });
  }

  /** An interrupt makes Codex report the last request again. */
  #count(agent: CodexSubAgent, { total, last }: Fields): void {
    const { totalTokens } = fieldsOf(total);
    if (totalTokens !== agent.totalTokens)
      this.#listener.usage({ ...usageOf(fieldsOf(last)), bySubAgent: true });
    agent.totalTokens = totalTokens;
  }

  #noteSpawn({ id, tool, prompt, receiverThreadIds, agentThreadId, agentPath }: Fields): void {
    const threadId =
      tool === 'spawnAgent' && Array.isArray(receiverThreadIds) ? receiverThreadIds[0] : agentThreadId;
    if (!threadId || this.#byThread.has(threadId)) return;
    const title = oneLine(stringOf(prompt) ?? stringOf(agentPath) ?? 'Sub-agent');
    const agent = { id: `codex-agent-${this.#byThread.size + 1}`, title, parent: String(id), said: '' };
    this.#byThread.set(threadId, agent);
    this.#report(agent, 'running');
  }

  #report(agent: CodexSubAgent, state: AgentWork['state'], activity?: string): void {
    const { id, title } = agent;
    const output = (): string => agent.said;
    this.#listener.work?.({
      id,
      kind: 'agent',
      title,
      state,
      activity: activity && oneLine(activity),
      output,
    });
  }
}
