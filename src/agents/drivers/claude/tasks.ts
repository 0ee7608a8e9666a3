import type { AgentWork, DriverListener } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import type { ClaudeControl } from './control.ts';

/** Claude does not stream a command's output, but gives it when asked. */
const POLL_MS = 1000;
const ENDINGS = new Map<unknown, AgentWork['state']>([
  ['completed', 'done'],
  ['failed', 'failed'],
]);

interface ClaudeTask {
  work: AgentWork;
  callId: string | undefined;
  inBackground: boolean;
  output: string;
  poll?: NodeJS.Timeout;
}

/** Claude's slow commands and its sub-agents: a call's progress in the foreground, and work in the background. */
export class ClaudeTasks {
  readonly #running = new Map<unknown, ClaudeTask>();
  readonly #control: ClaudeControl;
  readonly #listener: DriverListener;
  #wantsBackground = false;
  #news: string | undefined;

  constructor(control: ClaudeControl, listener: DriverListener) {
    this.#control = control;
    this.#listener = listener;
  }

  /** The ids of the sub-agents that work in the background. */
  get agents(): string[] {
    return [...this.#running.values()]
      .filter(({ work, inBackground }) => inBackground && work.kind === 'agent')
      .map(({ work }) => work.id);
  }

  /** How the latest background work ended, which is what Claude wakes for. */
  get news(): string | undefined {
    return this.#news;
  }

  hear(event: Fields): void {
    if (event.type === 'user' || event.type === 'result') this.#wantsBackground = false;
    if (event.subtype === 'task_started' && !event.ambient) this.#begin(event);
    const task = this.#running.get(event.task_id);
    if (!task) return;
    if (fieldsOf(event.patch).is_backgrounded === true) task.inBackground = true;
    if (event.subtype === 'task_progress') task.work.activity = stringOf(event.description);
    if (event.subtype === 'task_notification') this.#end(task, event);
    this.#report(task);
  }

  /** A command becomes a task only after some seconds, so the wish is kept until then. */
  async background(): Promise<void> {
    this.#wantsBackground = true;
    await this.#control.request({ subtype: 'background_tasks' });
  }

  async stop(id: string): Promise<void> {
    await this.#control.request({ subtype: 'stop_task', task_id: id });
  }

  #begin(event: Fields): void {
    const id = String(event.task_id);
    // Nothing says whether a command will ever end, so no run waits for one.
    const kind = event.task_type === 'local_agent' ? 'agent' : 'service';
    const title = stringOf(event.description) ?? id;
    const task: ClaudeTask = {
      work: { id, kind, title, state: 'running', output: () => task.output },
      callId: stringOf(event.tool_use_id),
      inBackground: event.is_backgrounded === true,
      output: '',
    };
    this.#running.set(id, task);
    if (this.#wantsBackground) this.background().catch(() => {});
    if (kind === 'service' && this.#listener.callProgress)
      task.poll = setInterval(() => void this.#read(task), POLL_MS).unref();
  }

  #end(task: ClaudeTask, { status, summary }: Fields): void {
    this.#running.delete(task.work.id);
    clearInterval(task.poll);
    task.work.state = ENDINGS.get(status) ?? 'stopped';
    task.work.activity = undefined;
    if (task.work.kind === 'agent') task.output = stringOf(summary) ?? '';
    if (!task.inBackground) return;
    this.#news = `${task.work.title} · ${task.work.state}`;
    if (task.poll) void this.#read(task);
  }

  async #read(task: ClaudeTask): Promise<void> {
    try {
      const { output } = await this.#control.request({ subtype: 'get_task_output', task_id: task.work.id });
      if (output === task.output) return;
      task.output = stringOf(output) ?? '';
      this.#report(task);
    } catch {
      // The process has ended, or is too old to know this request.
      clearInterval(task.poll);
    }
  }

  #report({ work, callId, inBackground, output }: ClaudeTask): void {
    if (inBackground) this.#listener.work?.({ ...work });
    else if (callId && output && work.state === 'running') this.#listener.callProgress?.(callId, output);
  }
}
