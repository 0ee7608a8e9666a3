import { randomUUID } from 'node:crypto';
import { type Fields, stringOf } from '../../../system/fields.ts';
import type { DriverConnection, Driver, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { ApprovalMode } from '../../../protocol/event.ts';
import type { Image } from '../../../protocol/transcript.ts';
import { AgentProcess } from '../agent-process.ts';
import { OpenCalls } from '../open-calls.ts';
import { UNFINISHED } from '../turn.ts';
import { ClaudeControl } from './control.ts';
import { ClaudeLimits } from './limits.ts';
import { ClaudeAccount } from './account.ts';
import { ClaudeNarrator } from './narrator.ts';
import { ClaudeTasks } from './tasks.ts';

const STREAMING = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--include-partial-messages',
  '--replay-user-messages',
];

/** Their work runs outside baton's rules, or after its session has ended. `/loop` does the scheduling. */
const WAKING_TOOLS = ['CronCreate', 'ScheduleWakeup', 'Monitor', 'Workflow'];
/** baton judges a command's paths from the workspace. */
const MOVING_TOOLS = ['EnterWorktree', 'ExitWorktree'];
const CHANGING_TOOLS = ['Bash', 'Write', 'Edit', 'NotebookEdit'];

const CLAUDE_ENV = {
  // Otherwise a `cd` outlasts its command.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
};

/** How long Claude has to wake for the end of a sub-agent, before it counts as at rest. */
const WAKING_MS = 1500;

const CUT_SHORT = new Map<unknown, string>([
  ['max_tokens', UNFINISHED.outputLimit],
  ['model_context_window_exceeded', UNFINISHED.contextWindow],
  ['refusal', UNFINISHED.refused],
]);

/** Claude Code, over stream-json. */
export function claudeDriver(loginHint: string): Driver {
  return {
    plans: true,
    connect: (terms, listener, signal) => new ClaudeConnection(terms, listener, loginHint).open(signal),
  };
}

class ClaudeConnection implements DriverConnection {
  readonly takesImages = true;
  readonly #agent: AgentProcess;
  readonly #tasks: ClaudeTasks;
  readonly #listener: DriverListener;
  readonly #control: ClaudeControl;
  readonly #narrator: ClaudeNarrator;
  readonly #account: ClaudeAccount;
  readonly #limits: ClaudeLimits;
  /** Messages that Claude has queued and not yet taken, by id. Each may get a `result` of its own. */
  readonly #queued = new Map<unknown, (taken: boolean) => void>();
  /** Whether Claude owes a `result` for a message that it took. */
  #replying = false;
  #error: string | undefined;
  #inTurn = false;
  /** What Claude has said in a turn of its own that baton has yet to join. */
  #held: Fields[] | undefined;
  #waking: NodeJS.Timeout | undefined;

  constructor(terms: DriverTerms, listener: DriverListener, loginHint: string) {
    this.#listener = listener;
    this.#agent = new AgentProcess(
      {
        name: 'Claude Code',
        loginHint,
        args: claudeArgs(terms),
        onMessage: (event) => this.#hear(event),
      },
      { ...terms, env: { ...terms.env, ...CLAUDE_ENV } },
      listener,
    );
    const calls = new OpenCalls(this.#agent, terms, listener);
    this.#control = new ClaudeControl(this.#agent, calls, terms, listener);
    this.#tasks = new ClaudeTasks(this.#control, listener);
    this.#limits = new ClaudeLimits(listener);
    this.#narrator = new ClaudeNarrator(listener, calls);
    this.#account = new ClaudeAccount(this.#control, listener, { isResumed: terms.resume !== undefined });
  }

  async open(signal: AbortSignal): Promise<DriverConnection> {
    await this.#agent.open(signal, () => this.#control.initialize());
    this.#account.open();
    return this;
  }

  turn(text: string, taken: () => void, signal: AbortSignal, images?: Image[]): Promise<void> {
    return this.#run(() => this.#send(text, images, (took) => took && taken()), signal);
  }

  async follow(signal: AbortSignal): Promise<void> {
    if (this.#held) await this.#run(() => {}, signal);
  }

  async steer(text: string, images?: Image[]): Promise<boolean> {
    return this.#agent.working && new Promise((resolve) => this.#send(text, images, resolve));
  }

  setMode(approval: ApprovalMode): Promise<void> {
    return this.#control.setMode(approval);
  }

  async setModel(model: string): Promise<void> {
    await this.#control.request({ subtype: 'set_model', model });
  }

  background(): Promise<void> {
    return this.#tasks.background();
  }

  stopWork(id: string): Promise<void> {
    return this.#tasks.stop(id);
  }

  close(): Promise<void> {
    return this.#agent.close();
  }

  async #run(send: () => void, signal: AbortSignal): Promise<void> {
    this.#error = undefined;
    const start = (): void => {
      const held = this.#held ?? [];
      this.#held = undefined;
      this.#inTurn = true;
      send();
      for (const event of held) this.#hear(event);
    };
    try {
      await this.#agent.turn({ start, interrupt: () => this.#interrupt() }, signal);
    } finally {
      this.#inTurn = false;
      clearTimeout(this.#waking);
      for (const id of this.#queued.keys()) this.#dequeue(id, false);
    }
  }

  async #interrupt(): Promise<void> {
    await Promise.all([this.#control.interrupt(), ...this.#tasks.agents.map((id) => this.#tasks.stop(id))]);
    this.#endIfAtRest();
  }

  #send(text: string, images: Image[] | undefined, settle: (taken: boolean) => void): void {
    const uuid = randomUUID();
    this.#queued.set(uuid, settle);
    const pictures = images?.map(({ mediaType, base64 }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data: base64 },
    }));
    const content = pictures ? [...pictures, ...(text ? [{ type: 'text', text }] : [])] : text;
    this.#agent.write({ type: 'user', uuid, message: { role: 'user', content } });
  }

  #hear(event: Fields): void {
    const beginsTurn = event.type === 'system' && event.subtype === 'init';
    if (beginsTurn && !this.#inTurn && !this.#held) {
      this.#held = [];
      this.#listener.woke?.(this.#tasks.news ?? 'Claude Code went on by itself');
    }
    if (this.#held && event.type !== 'control_response') return void this.#held.push(event);
    if (beginsTurn) {
      this.#replying = true;
      clearTimeout(this.#waking);
    }
    this.#control.hear(event);
    this.#tasks.hear(event);
    if (event.subtype === 'task_notification' && this.#inTurn && !this.#replying) {
      clearTimeout(this.#waking);
      this.#waking = setTimeout(() => this.#endIfAtRest(), WAKING_MS);
    }
    this.#account.hear(event);
    this.#narrator.tell(event);
    // The echo comes only with the first of the reply, but versions without lifecycle events send it too.
    if (event.type === 'user' && event.isReplay) this.#dequeue(event.uuid, true);
    if (event.type === 'command_lifecycle') this.#noteLifecycle(event);
    // What is queued or runs in the background would only meet the same limit.
    const limit = this.#limits.hear(event);
    if (limit) this.#agent.endTurn(limit);
    if (event.type === 'result') this.#conclude(event);
  }

  #noteLifecycle({ command_uuid: id, state }: Fields): void {
    if (state === 'started' || state === 'completed') this.#dequeue(id, true);
    if (state === 'cancelled' && this.#dequeue(id, false)) this.#endIfAtRest();
  }

  #dequeue(id: unknown, taken: boolean): boolean {
    const settle = this.#queued.get(id);
    if (!settle) return false;
    this.#queued.delete(id);
    this.#replying ||= taken;
    settle(taken);
    return true;
  }

  #conclude(result: Fields): void {
    this.#replying = false;
    this.#error = errorOf(result);
    this.#endIfAtRest();
  }

  /** A sub-agent in the background keeps the turn open, because its calls need approval and a record. */
  #endIfAtRest(): void {
    if (this.#replying || this.#queued.size > 0 || this.#tasks.agents.length > 0) return;
    this.#inTurn = false;
    this.#agent.endTurn(this.#error);
  }
}

/** After an API error `subtype` still says `success`, and a reply that was cut short may show only in `stop_reason`. */
function errorOf({
  is_error: failed,
  result,
  errors,
  subtype,
  stop_reason: stopReason,
}: Fields): string | undefined {
  if (!failed && !String(subtype).startsWith('error')) return CUT_SHORT.get(stopReason);
  const listed = Array.isArray(errors) ? errors.join('\n') : undefined;
  return stringOf(result) ?? stringOf(listed) ?? `The turn failed (${String(subtype)}).`;
}

function claudeArgs({ resume, ephemeral, model, readOnly, approval }: DriverTerms): string[] {
  const withheld = [...WAKING_TOOLS, ...MOVING_TOOLS, ...(readOnly ? CHANGING_TOOLS : [])];
  return [
    ...STREAMING,
    `--permission-mode=${approval === 'plan' ? 'plan' : 'default'}`,
    '--permission-prompt-tool=stdio',
    `--disallowedTools=${withheld.join(',')}`,
    ...(resume ? [`--resume=${resume}`] : []),
    ...(ephemeral ? ['--no-session-persistence', '--strict-mcp-config'] : []),
    ...(ephemeral && resume ? ['--fork-session'] : []),
    ...(model ? [`--model=${model}`] : []),
  ];
}
