import type { AgentWork, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import type { AppServer } from './app-server.ts';
import { callOfItem } from './feed.ts';

const TAIL = 16_000;

interface RunningCommand {
  title: string;
  tail: string;
  /** Set once it has outlived its turn. */
  workId?: string;
  stopped?: boolean;
}

/** The commands that a thread is running: their output so far, and those that go on after their turn. */
export class Terminals {
  readonly #server: AppServer;
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #running = new Map<string, RunningCommand>();
  #jobs = 0;

  constructor(server: AppServer, terms: DriverTerms, listener: DriverListener) {
    this.#server = server;
    this.#terms = terms;
    this.#listener = listener;
  }

  take(method: string, params: Fields): void {
    const item = fieldsOf(params.item);
    const id = String(params.itemId ?? item.id);
    const terminal = this.#running.get(id);
    if (method === 'turn/completed') {
      if (fieldsOf(params.turn).status === 'completed') this.#leaveRunning();
      else for (const [key, { workId }] of this.#running) if (!workId) this.#running.delete(key);
    } else if (method === 'item/started' && item.type === 'commandExecution' && !terminal) {
      this.#running.set(id, { title: callOfItem(item, this.#terms)?.title ?? '', tail: '' });
    } else if (method === 'item/commandExecution/outputDelta' && terminal) {
      terminal.tail = (terminal.tail + (stringOf(params.delta) ?? '')).slice(-TAIL);
      if (!terminal.workId) this.#listener.callProgress?.(id, terminal.tail);
    } else if (method === 'item/completed' && terminal) {
      this.#running.delete(id);
      this.#report(terminal, terminal.stopped ? 'stopped' : item.status === 'completed' ? 'done' : 'failed');
    }
  }

  async stop(workId: string, threadId: unknown): Promise<void> {
    const [id, terminal] = [...this.#running].find(([, each]) => each.workId === workId) ?? [];
    if (!terminal) return;
    const { data } = await this.#server.call('thread/backgroundTerminals/list', { threadId });
    const processId = listOf(data).find(({ itemId }) => itemId === id)?.processId;
    terminal.stopped = true;
    if (processId) await this.#server.call('thread/backgroundTerminals/terminate', { threadId, processId });
    this.#report(terminal, 'stopped');
  }

  #leaveRunning(): void {
    for (const [callId, terminal] of this.#running) {
      if (terminal.workId) continue;
      terminal.workId = `codex-job-${++this.#jobs}`;
      const output = `${terminal.tail}\nStill running, as ${terminal.workId}.`.trimStart();
      this.#listener.callEnd({ callId, status: 'ok', output });
      this.#report(terminal, 'running');
    }
  }

  /** As a service, since Codex does not wake when one ends. */
  #report(terminal: RunningCommand, state: AgentWork['state']): void {
    const { workId: id, title } = terminal;
    if (id) this.#listener.work?.({ id, kind: 'service', title, state, output: () => terminal.tail });
  }
}
