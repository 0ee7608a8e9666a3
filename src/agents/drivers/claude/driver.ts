import { randomUUID } from 'node:crypto';
import { type Fields, stringOf } from '../../../system/fields.ts';
import type { DriverConnection, Driver, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import { AgentProcess } from '../agent-process.ts';
import { OpenCalls } from '../open-calls.ts';
import { UNFINISHED } from '../turn.ts';
import { ClaudeControl } from './control.ts';
import { ClaudeNarrator } from './narrator.ts';

const STREAMING = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--include-partial-messages',
  '--replay-user-messages',
];
const ASKING = ['--permission-mode=default', '--permission-prompt-tool=stdio'];

/** These wait on Claude's own dialogs. Without them it asks and plans in its reply. */
const DIALOG_TOOLS = ['AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode'];
/** These start turns later, when baton takes the agent to be at rest. */
const WAKING_TOOLS = ['CronCreate', 'ScheduleWakeup', 'Monitor', 'Workflow'];
/** baton judges a command's paths from the workspace. */
const MOVING_TOOLS = ['EnterWorktree', 'ExitWorktree'];
const CHANGING_TOOLS = ['Bash', 'Write', 'Edit', 'NotebookEdit'];

const CLAUDE_ENV = {
  // The end of a background task starts a turn, as the waking tools do.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Otherwise a `cd` outlasts its command.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
};

const CUT_SHORT = new Map<unknown, string>([
  ['max_tokens', UNFINISHED.outputLimit],
  ['model_context_window_exceeded', UNFINISHED.contextWindow],
  ['refusal', UNFINISHED.refused],
]);

/** Claude Code, over stream-json. */
export function claudeDriver(loginHint: string): Driver {
  return {
    connect: (terms, listener, signal) => new ClaudeConnection(terms, listener, loginHint).open(signal),
  };
}

class ClaudeConnection implements DriverConnection {
  readonly #agent: AgentProcess;
  readonly #listener: DriverListener;
  readonly #control: ClaudeControl;
  readonly #narrator: ClaudeNarrator;
  /** Messages that Claude has queued and not yet taken, by id. Each may get a `result` of its own. */
  readonly #queued = new Map<unknown, (taken: boolean) => void>();
  /** Whether Claude owes a `result` for a message that it took. */
  #replying = false;
  #error: string | undefined;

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
    this.#control = new ClaudeControl(this.#agent, calls, terms);
    this.#narrator = new ClaudeNarrator(listener, calls);
  }

  async open(signal: AbortSignal): Promise<DriverConnection> {
    await this.#agent.open(signal, () => this.#control.initialize(this.#listener));
    return this;
  }

  async turn(text: string, taken: () => void, signal: AbortSignal): Promise<void> {
    this.#error = undefined;
    const start = (): void => this.#send(text, (took) => took && taken());
    try {
      await this.#agent.turn({ start, interrupt: () => this.#control.interrupt() }, signal);
    } finally {
      for (const id of this.#queued.keys()) this.#dequeue(id, false);
    }
  }

  async steer(text: string): Promise<boolean> {
    return this.#agent.working && new Promise((resolve) => this.#send(text, resolve));
  }

  close(): Promise<void> {
    return this.#agent.close();
  }

  #send(content: string, settle: (taken: boolean) => void): void {
    const uuid = randomUUID();
    this.#queued.set(uuid, settle);
    this.#agent.write({ type: 'user', uuid, message: { role: 'user', content } });
  }

  #hear(event: Fields): void {
    this.#control.hear(event);
    this.#narrator.tell(event);
    // The echo comes only with the first of the reply, but versions without lifecycle events send it too.
    if (event.type === 'user' && event.isReplay) this.#dequeue(event.uuid, true);
    if (event.type === 'command_lifecycle') this.#follow(event);
    if (event.type === 'result') this.#conclude(event);
  }

  #follow({ command_uuid: id, state }: Fields): void {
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

  #endIfAtRest(): void {
    if (!this.#replying && this.#queued.size === 0) this.#agent.endTurn(this.#error);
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

function claudeArgs({ resume, model, readOnly }: DriverTerms): string[] {
  const withheld = [...DIALOG_TOOLS, ...WAKING_TOOLS, ...MOVING_TOOLS, ...(readOnly ? CHANGING_TOOLS : [])];
  return [
    ...STREAMING,
    ...ASKING,
    `--disallowedTools=${withheld.join(',')}`,
    ...(resume ? [`--resume=${resume}`] : []),
    ...(model ? [`--model=${model}`] : []),
  ];
}
