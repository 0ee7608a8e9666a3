import type { z } from 'zod';
import type { EventSink } from './agent.ts';
import type { AgentEvent, BudgetStop, SessionInfo, SlashInfo, WorkView } from './event.ts';
import type { NewMessage } from './inbox.ts';
import type { Outbox } from './outbox.ts';
import type { Answer, NewQuestion } from './question.ts';
import type { Access, Tool, ToolResult } from './tool.ts';
import type { Item, ItemOf, ToolCall } from './transcript.ts';
import type { Work } from './work.ts';

/** What a part of baton adds to a session, so that the run loop knows none of them by name. */
export interface Feature {
  /** The tools that can apply now. Asked before each model call. */
  tools?(): Tool[];
  /** Those, and the ones that may apply later, for a list that stays fixed. A call that comes too early is told why. */
  allTools?(): Tool[];
  /** Whether tools may turn up that even `allTools` cannot foresee. */
  mayAddTools?(): boolean;
  /** The tools for another vendor's agent. It lists them once, so these are all that may ever apply. */
  bridgedTools?(): Tool[] | Promise<Tool[]>;
  commands?(): SlashCommand[];
  /** The command that answers to a name which no command is listed under. */
  commandAlias?(name: string): SlashCommand | undefined;
  /** A section of the system prompt. Asked once, so that the request prefix stays the same. */
  prompt?(): Promise<string | undefined>;
  /** Live state that the model must not lose, as a Markdown section. Added to each summary and brief. */
  recap?(): string | undefined;
  /** The client has been told of the session, so the host can be used. */
  open?(): void;
  /** Sees every event of the session. */
  observe?(event: AgentEvent): void;
  /** The engine is about to take a step, unless this interrupts the run. */
  beforeStep?(): void;
  /**
   * The user's message is about to be delivered, and waits for this. Context is stored after it, and goes with
   * every later request. A refusal is shown to the user, and the message is not sent. A failure is only a warning.
   */
  beforeTurn?(prompt: string, signal: AbortSignal): Promise<TurnAddition | { refusal: string } | undefined>;
  /** baton's own model is about to be sent `context`. What it lacks is added as a notice, which keeps the prefix. */
  beforeRequest?(context: readonly Item[]): TurnContext | undefined;
  /** A valid call is about to be judged, and waits for this. */
  beforeApproval?(call: ProposedCall, signal: AbortSignal): Promise<Advice | undefined>;
  /** An approved call is about to run, and waits for this. A refusal is what the model reads instead. */
  beforeCall?(call: ApprovedCall, signal: AbortSignal): Promise<{ refusal: string } | undefined>;
  /** The call has run, well or not. A note is added to its output. */
  afterCall?(
    call: ApprovedCall,
    result: ToolResult,
    signal: AbortSignal,
  ): Promise<{ note: string } | undefined>;
  /**
   * The model has answered and the run would end. Context is sent to the model, and keeps the run going: the
   * feature must bound how often. After `stop`, no later feature is asked. Not asked after an interrupt or a
   * failure. Its own failure is only a warning.
   */
  beforeStop?(answer: string | undefined, signal: AbortSignal): Promise<TurnContext | 'stop' | undefined>;
  /** baton's own conversation is about to be summarised. Text is added to the focus, and a rejection prevents it. */
  beforeCompact?(
    trigger: 'manual' | 'auto',
    focus: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined>;
  /** The summary is stored. What is posted now goes with the next request. */
  afterCompact?(signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

/** The model reads the text, and the user sees the title. */
export type TurnContext = Pick<ItemOf<'notice'>, 'title' | 'text'>;

export interface TurnAddition extends TurnContext {
  /** Delivered in place of the message's own text. */
  reworded?: string;
  /** Called as it is stored, which never happens if the message is refused or dropped. */
  onDelivered?(): void;
}

export interface ProposedCall extends ToolCall {
  access: Access;
}

/** A feature's say on a call. The user's deny rules outrank it. */
export interface Advice {
  decision?: 'allow' | 'ask' | 'deny';
  /** The model reads it after a `deny`, and the user in the question of an `ask`. */
  reason: string;
  /** What to judge and run instead. */
  args?: ToolCall['args'];
  /** Put before the call's output. */
  note?: string;
}

export interface ApprovedCall extends ProposedCall {
  /** Whether it is known to change nothing, as `ls` is. */
  onlyReads?: boolean;
}

export interface SlashCommand extends SlashInfo {
  /** May throw a `UserError`, which the user is shown. */
  run(argument: string): void | Promise<void>;
}

/** The session, as its features see it. */
export interface SessionHost {
  /** What this session has sent to other agents, until they have it. */
  readonly outbox: Outbox;
  readonly info: SessionInfo;
  readonly emit: EventSink;
  readonly work: WorkRegistry;
  /** Commits a message to the inbox. A `quiet` one starts no run, and goes along with the next. */
  post(message: NewMessage, options?: { quiet?: boolean }): void;
  /** Withdraws a message that has not been delivered. */
  retract(id: string): void;
  /** Adds a line to the transcript that only the user sees. A `passing` one is not stored. */
  tell(
    text: string,
    options?: Partial<Pick<ItemOf<'info'>, 'level' | 'format' | 'about'>> & { passing?: boolean },
  ): void;
  /** Aborting the signal withdraws the question, which then counts as dismissed. */
  ask(question: NewQuestion, signal?: AbortSignal): Promise<Answer>;
  /** Runs `task` between two steps, with `detail` in the status line. Messages wait; Esc aborts it. */
  exclusively<Result>(
    detail: string,
    task: (signal: AbortSignal, explain: (detail: string | undefined) => void) => Promise<Result>,
  ): Promise<Result>;
  /** Ends the run, as Esc does. With `stop`, it ends as failed, for that reason. */
  interrupt(stop?: BudgetStop): void;
  /** Every feature's slash commands, as they are now. */
  commands(): SlashInfo[];
  /** Changes what `info` says. The title and the agent are stored. */
  update(change: Partial<Omit<SessionInfo, 'id' | 'workspace'>>): void;
  /** A value that is stored with the session. */
  slot<Value>(key: string, schema: z.ZodType<Value>): Slot<Value>;
  /** Commits everything that `change` stores, or none of it. */
  atomically(change: () => void): void;
}

export interface Slot<Value> {
  get(): Value | undefined;
  set(value: Value): void;
}

/** What the user can do to a piece of work from the panel. */
export interface WorkControls {
  stop(): Promise<void>;
  view(): WorkView;
  message?(text: string): void;
}

/** The session's background work. It is stored, so a restart knows what it cut off. */
export interface WorkRegistry {
  list(): Work[];
  /** Lists new work, or makes ended work with that id active again. */
  begin(
    work: Pick<Work, 'id' | 'kind' | 'agent' | 'title' | 'readOnly' | 'member' | 'worktree'> & {
      state?: 'queued';
    },
  ): void;
  control(id: string, controls: WorkControls): void;
  /** With no change, only tells a watcher that the view is new. */
  update(id: string, change?: { state?: 'running' } & Pick<Work, 'activity' | 'worktree' | 'agent'>): void;
  /** Ends it and posts the notice in one transaction, so a parked run never misses the news. */
  end(
    id: string,
    ending: { state: 'done' | 'failed' | 'stopped' } & Pick<Work, 'activity' | 'worktree'>,
    notice?: NewMessage,
  ): void;
}
