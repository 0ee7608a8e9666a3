import { createStore, type StoreApi } from 'zustand/vanilla';
import type { Todo } from '../../protocol/checklist.ts';
import type { SessionInfo, SlashInfo, Status, Usage, WorkView } from '../../protocol/event.ts';
import type { Message, PendingMessage } from '../../protocol/inbox.ts';
import type { Question } from '../../protocol/question.ts';
import type { TeamSnapshot } from '../../protocol/team.ts';
import type { ToolCall } from '../../protocol/transcript.ts';
import type { Work } from '../../protocol/work.ts';
import { type Draft, emptyDraft } from '../input/draft.ts';
import type { FinderPanel } from './finder.ts';

export interface Size {
  columns: number;
  rows: number;
}

export interface RunningTool {
  call: ToolCall;
  tail: string;
}

export interface Dialog {
  question: Question;
  /** An index into the choices that pass the filter. */
  selected: number;
  filter: Draft;
  /** How many rows of a long body or diff are scrolled past. */
  scroll: number;
  /** Present while the selected choice's line of text is being typed. */
  input: Draft | undefined;
  /** It came unasked, so typing goes on in the composer. */
  guarded: boolean;
  /** Whether Enter answers. A guarded question starts unarmed, so that typing under way cannot answer it. */
  armed: boolean;
  /** Whether the user has paused since it appeared, and so has had time to see it. */
  seen: boolean;
  /** Whether the draft is a lone digit that stands for the selected choice. */
  byDigit: boolean;
}

export interface Watch {
  view: WorkView;
  /** While scrolled back, the view as it was then: the live one drops its oldest lines as it grows. */
  scrolled: { view: WorkView; back: number } | undefined;
  /** What was last sent to a busy agent, until its transcript shows it. */
  unread?: string | undefined;
}

/** Sub-agents and jobs, or one of the team's pages. */
export type Page = 'work' | 'team' | 'tasks' | 'mail';

export interface WorkPanel {
  type: 'work';
  page: Page;
  /** How many rows the tasks or the mail are scrolled from where they open. */
  offset: number;
  /** An id, since the list changes order as work ends. */
  selected: string | undefined;
  /** Present while the selected work is shown in place of the list. */
  watch: Watch | undefined;
}

export interface Editing {
  original: string;
  /** The text last sent to the agent, which has yet to confirm it. */
  saved: string | undefined;
}

/** What the user can open in place of the composer. */
export type Panel = FinderPanel | WorkPanel;

export interface State {
  size: Size;
  /** Finished output since the screen was last mounted, in rendered chunks. Only ever appended to. */
  transcript: string[];
  /** The rows of the reply that may still change. */
  replyTail: string[];
  thinking: boolean;
  tools: RunningTool[];
  session: SessionInfo | undefined;
  commands: SlashInfo[];
  status: Status;
  /** When the state last changed to working. */
  workingSince: number;
  usage: Usage | undefined;
  todos: Todo[];
  work: Work[];
  team: TeamSnapshot | undefined;
  /** What has been typed to each agent, by handle. It outlasts the panel. */
  workDrafts: Record<string, Draft>;
  /** Sent to an agent but not yet accepted. */
  workOutbox: { id: string; to: string; text: string }[];
  inbox: PendingMessage[];
  /** Sent but not yet accepted: the only copy there is. */
  outbox: Message[];
  /** A message just sent to an idle agent, kept off the waiting list since it is about to be delivered. */
  justSent: string | undefined;
  /** The id of the selected waiting message. */
  picked: string | undefined;
  /** Present while the draft is a new text for that message. */
  editing: Editing | undefined;
  /** Open questions, of which the first is shown. */
  dialogs: Dialog[];
  /** The draft as it was at the last answer. While it is untouched, the user is still answering questions. */
  draftAtAnswer: Draft | undefined;
  panel: Panel | undefined;
  draft: Draft;
  /** The selected row of the completion list. */
  completion: number;
  /** The paths that match a mention. */
  found: { query: string; paths: string[] } | undefined;
  /** A draft whose completions were closed. Any edit opens them again. */
  dismissed: Draft | undefined;
  /** Earlier prompts, in the order in which Up brings them back. */
  prompts: string[];
  /** How far Up has gone in them, where -1 is the user's own draft, and each draft as it was left. */
  recall: { index: number; shown: Draft | undefined; visited: ReadonlyMap<number, Draft> } | undefined;
  /** The real draft, while the composer holds a search of the prompts. */
  setAside: Draft | undefined;
  /** Replaces the status line until the next key. */
  hint: string | undefined;
}

export type Store = StoreApi<State>;

export function createTuiStore(size: Size): Store {
  return createStore<State>(() => ({
    size,
    transcript: [],
    replyTail: [],
    thinking: false,
    tools: [],
    session: undefined,
    commands: [],
    status: { state: 'idle' },
    workingSince: 0,
    usage: undefined,
    todos: [],
    work: [],
    team: undefined,
    workDrafts: {},
    workOutbox: [],
    inbox: [],
    outbox: [],
    justSent: undefined,
    picked: undefined,
    editing: undefined,
    dialogs: [],
    draftAtAnswer: undefined,
    panel: undefined,
    draft: emptyDraft,
    completion: 0,
    found: undefined,
    dismissed: undefined,
    prompts: [],
    recall: undefined,
    setAside: undefined,
    hint: undefined,
  }));
}
