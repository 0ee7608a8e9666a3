import type { Allowance } from './allowance.ts';
import type { ApprovalMode, SlashInfo } from './event.ts';
import type { Answer, NewQuestion } from './question.ts';
import type { Tokens } from './spending.ts';
import type { Access } from './tool.ts';
import type { Image, ItemOf, ToolCall } from './transcript.ts';
import type { Work } from './work.ts';

/** How baton talks to another vendor's agent. Loaded only when that agent is started. */
export interface Driver {
  /** It has a plan mode of its own, for `approval: 'plan'`. Any other is made `readOnly`, and its answer is the plan. */
  plans?: boolean;
  /** Starts the process and opens its session. Rejects with a `UserError` that ends with the tail of its stderr. */
  connect(terms: DriverTerms, listener: DriverListener, signal: AbortSignal): Promise<DriverConnection>;
}

export interface DriverTerms {
  command: string;
  /** Those that put it into its long-lived mode, for an agent that the user added. */
  args?: string[];
  workspace: string;
  /** Present if the workspace is in one of baton's worktrees, where the agent must be able to commit. */
  worktree?: { project: string };
  env: NodeJS.ProcessEnv;
  /** The agent's own id for a session to continue. */
  resume?: string;
  /** For an agent that `forks`: its history keeps nothing, and `resume` goes on in a copy. `scratch` is for any files that takes. */
  ephemeral?: { scratch: string };
  model?: string;
  /** An agent that can ask does so for everything that could change something, and baton decides. */
  approval: ApprovalMode;
  /** It must not write or run anything, whatever `approval` says. */
  readOnly: boolean;
  /** With `readOnly`, files that an agent which reads without asking must be kept from. */
  hidden?: string[];
  /** For this process only: the user's settings are left alone. Their tools run without the agent asking. */
  mcpServers: StdioServer[];
}

export interface StdioServer {
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  /** How long a call may take, where the agent's own limit is too short. */
  timeoutMs?: number;
}

export interface DriverListener {
  /** The id that resumes this session, here and in the agent's own interface. */
  session(id: string): void;
  delta(channel: 'text' | 'reasoning', text: string): void;
  /** The deltas so far are one message. A call that starts, and the end of a turn, say the same. */
  messageEnd(): void;
  /** `parent` is the id of the call that started the sub-agent which makes this one. */
  callStart(call: ToolCall, parent?: string): void;
  /** The end of a running call's output so far. */
  callProgress?(callId: string, tail: string): void;
  callEnd(result: Pick<ItemOf<'tool'>, 'callId' | 'status' | 'output' | 'diff'> & { title?: string }): void;
  /** Aborting the signal withdraws the request. */
  approve(request: ApprovalRequest, signal?: AbortSignal): Promise<Approval>;
  /** Puts the agent's own question to the user. Aborting the signal withdraws it. */
  ask?(question: NewQuestion, signal?: AbortSignal): Promise<Answer>;
  /** Has the user review a plan. Once it is approved, the session is in the mode that they chose. */
  plan?(text: string, signal?: AbortSignal): Promise<PlanVerdict>;
  /** The agent has gone into its plan mode by itself. Only the user takes the session out of it. */
  enteredPlanMode?(): void;
  /** All of its own slash commands, named without the slash. One reaches `turn` as typed: `/name argument`. */
  commands?(commands: SlashInfo[]): void;
  /** All the models that `/model` can offer. */
  models?(models: AgentModel[]): void;
  /** Background work has begun, moved on or ended. Whatever still runs when the process ends counts as stopped. */
  work?(work: AgentWork): void;
  /** It has begun a turn by itself. The driver holds back what it says until `follow` or `turn` is called. */
  woke?(reason: string): void;
  usage(report: UsageReport): void;
  /** The agent's own account, by model, of all that was reported since the last. With none, those reports stand. */
  settleUsage?(account: UsageReport[] | undefined): void;
  /** Whether a limit on cost may depend on the agent's own figure, which should then not wait for the turn's end. */
  needsCost?(): boolean;
  /** The account's limit that is nearest to being spent. */
  allowance?(allowance: Allowance | undefined): void;
  model(name: string): void;
  /** What is holding the turn up, such as a retry, for the status line. */
  waiting(detail: string | undefined): void;
  /** With `once`, it is not given again in this session. */
  warn(text: string, options?: { once?: boolean }): void;
  /** Whether the agent is waiting for one of baton's tools, and so has reason to be silent. */
  isCallingBridge?(): boolean;
  /** The process ended between turns. The next turn needs a new connection. */
  lost(reason: string): void;
}

/** Tokens are those used since the last report. */
export interface UsageReport extends Partial<Tokens> {
  /** Of `cacheWriteTokens`, those that are kept for an hour. */
  longCacheWriteTokens?: number;
  /** If it is not the session's. */
  model?: string;
  /** In US dollars, if the agent says. */
  cost?: number;
  /** It is of one reply in the main conversation. */
  turn?: boolean;
  /** One of the agent's own sub-agents used it. */
  bySubAgent?: boolean;
  contextTokens?: number;
  contextWindow?: number;
}

export interface AgentModel {
  /** What `DriverTerms.model` takes. */
  id: string;
  label: string;
  detail?: string;
}

export interface AgentWork extends Pick<Work, 'id' | 'kind' | 'title' | 'activity'> {
  state: Exclude<Work['state'], 'queued'>;
  /** The end of its output so far. */
  output?(): string;
}

export interface ApprovalRequest {
  /** Named as baton's own tool of that kind where there is one, so that the user's rules apply. */
  call: ToolCall;
  access: Access;
  diff?: string;
}

export type Approval = { allowed: true } | { allowed: false; reason: string };

/** `plan` is the plan as the user left it, who may have edited it. */
export type PlanVerdict = Approval & { plan?: string };

export interface DriverConnection {
  /** Without it, `turn` and `steer` are given no images, and the user is told. */
  readonly takesImages?: boolean;
  /**
   * One turn at a time. Resolves when the agent is at rest, having dealt with all that was steered into the turn.
   * `taken` is called at the first sign that the agent has the text. Aborting interrupts the turn, by force if the
   * agent does not stop, and rejects with the signal's reason. Any other failure rejects with a `UserError`,
   * which is a `UsageLimitError` if the account's allowance is spent.
   */
  turn(text: string, taken: () => void, signal: AbortSignal, images?: Image[]): Promise<void>;
  /** Joins the turn that `woke` announced, and settles as `turn` does. */
  follow?(signal: AbortSignal): Promise<void>;
  /** Adds to the running turn. False if it came too late, and was not taken. Absent if the agent cannot. */
  steer?(text: string, images?: Image[]): Promise<boolean>;
  /** Changes `approval` in the running process, even during a turn. Without it, the next turn starts a new process. */
  setMode?(approval: ApprovalMode): Promise<void>;
  /** As `setMode`, for `model`, between turns. */
  setModel?(model: string): Promise<void>;
  /** Lets the calls that are running go on as background work. */
  background?(): Promise<void>;
  /** Stops what `work` reported under that id. */
  stopWork?(id: string): Promise<void>;
  /** Resolves when its processes have ended and its session is free for another writer. */
  close(): Promise<void>;
}
