import type {
  AgentContext,
  PermissionOption,
  SendRequestOptions,
  SessionUpdate,
  ToolCall as EditorCall,
} from '@agentclientprotocol/sdk';
import type { SessionView } from '../../protocol/event.ts';
import type { Answer, Choice, Question } from '../../protocol/question.ts';
import { messageOf } from '../../system/errors.ts';
import { fieldsOf, stringOf } from '../../system/fields.ts';
import { oneLine, visible } from '../../system/text.ts';
import { fenced } from './markdown.ts';
import { describeCall, diffContent, type Folders, textContent } from './tool-calls.ts';

/** The editor at the other end of the connection. */
export interface Editor {
  client: AgentContext;
  /** Aborted once it has gone. */
  signal: AbortSignal;
  /** Whether it can ask for a line of text. */
  hasForms: boolean;
}

export interface QuestionsOptions {
  editor: Editor;
  sessionId: string;
  folders(): Folders;
  update(update: SessionUpdate): void;
  answer(id: string, answer: Answer): void;
  say(text: string): void;
}

const LASTING = new Set(['session', 'saved', 'turn', 'always']);
const SKIP: PermissionOption = { optionId: 'baton:skip', name: 'Skip', kind: 'reject_once' };
const DISMISSED: Answer = { type: 'dismissed' };

/** Puts each of a session's questions to the editor as a permission request, the one dialog that every editor has. */
export class EditorQuestions {
  readonly #options: QuestionsOptions;
  readonly #open = new Map<string, AbortController>();

  constructor(options: QuestionsOptions) {
    this.#options = options;
  }

  withdrawClosed(view: SessionView): void {
    for (const [id, withdrawal] of this.#open) {
      if (view.questions.some((question) => question.id === id)) continue;
      this.#open.delete(id);
      withdrawal.abort();
    }
  }

  askNew(view: SessionView): void {
    for (const question of view.questions) if (!this.#open.has(question.id)) void this.#put(question, view);
  }

  dismissAll(): void {
    for (const id of this.#open.keys()) this.#options.answer(id, DISMISSED);
  }

  async #put(question: Question, view: SessionView): Promise<void> {
    const { editor, update, answer, say } = this.#options;
    const withdrawal = new AbortController();
    const { signal } = withdrawal;
    this.#open.set(question.id, withdrawal);
    const toolCall = this.#describe(question, view);
    const { toolCallId } = toolCall;
    const standsAlone = toolCallId === question.id;
    if (standsAlone) update({ sessionUpdate: 'tool_call', ...toolCall });
    // A new status also takes the buttons away, in an editor that does not know of cancelled requests.
    const status = standsAlone ? 'completed' : 'in_progress';
    signal.addEventListener('abort', () => update({ sessionUpdate: 'tool_call_update', toolCallId, status }));
    try {
      answer(
        question.id,
        await this.#ask(question, toolCall, { cancellationSignal: signal, stopWaitingOnCancel: true }),
      );
    } catch (error) {
      // If the editor has gone, the question waits for whoever comes next.
      if (signal.aborted || editor.signal.aborted) return;
      say(`The editor could not ask "${oneLine(question.title)}", so it was declined: ${messageOf(error)}`);
      answer(question.id, DISMISSED);
    }
  }

  async #ask(question: Question, toolCall: EditorCall, request: SendRequestOptions): Promise<Answer> {
    const { editor, sessionId } = this.#options;
    const choices = question.choices.filter((choice) => this.#canOffer(choice));
    if (question.choices.length === 1 && choices[0]?.input)
      return this.#askForText(question, choices[0], request);
    const options = choices.map(optionOf);
    if (!choices.some((choice) => isRefusal(choice) && !choice.input)) options.push(SKIP);
    const { outcome } = await editor.client.request(
      'session/request_permission',
      { sessionId, toolCall, options },
      request,
    );
    const choice = outcome.outcome === 'selected' && choices.find(({ id }) => id === outcome.optionId);
    if (!choice) return DISMISSED;
    return choice.input ? this.#askForText(question, choice, request) : { type: 'choice', id: choice.id };
  }

  async #askForText(
    { title, body }: Question,
    { id, label, input }: Choice,
    request: SendRequestOptions,
  ): Promise<Answer> {
    const { editor, sessionId } = this.#options;
    const text = {
      type: 'string',
      title: label,
      description: input?.placeholder,
      default: input?.initial,
    } as const;
    const response = await editor.client.request(
      'elicitation/create',
      {
        sessionId,
        mode: 'form',
        message: [title, body].filter(Boolean).join('\n\n'),
        requestedSchema: { type: 'object', properties: { text } },
      },
      request,
    );
    if (response.action !== 'accept') return DISMISSED;
    return { type: 'choice', id, text: stringOf(fieldsOf(response.content).text) ?? '' };
  }

  /** The protocol does not allow a form to ask for a secret. */
  #canOffer({ input }: Choice): boolean {
    return !input || (this.#options.editor.hasForms && !input.secret);
  }

  /** An approval goes on the call that it is for. Any other question, and a sub-agent's, gets an entry of its own. */
  #describe(question: Question, { calls, info }: SessionView): EditorCall {
    const { id, kind, from, title, body, diff, choices, callId } = question;
    const call = from ? undefined : calls.find((each) => each.call.id === callId)?.call;
    // Some editors show nothing but the title, which must then name the command.
    const subject = [from && `${from}:`, title, callId && body && oneLine(body, 200)]
      .filter(Boolean)
      .join(' ');
    const described: EditorCall = call
      ? describeCall(call, this.#options.folders())
      : { toolCallId: id, title: subject, kind: 'other' };
    const needsTerminal = !callId && !choices.every((choice) => this.#canOffer(choice));
    const paragraphs = [
      call && title,
      body && (kind === 'approval' ? fenced(visible(body)) : body),
      needsTerminal && `To type an answer, run \`baton attach ${info?.id.slice(0, 8)}\` in a terminal.`,
    ].flatMap((text) => (text ? textContent(text) : []));
    const changes = diff ? diffContent(diff, described.locations?.[0]?.path) : [];
    return { ...described, status: 'pending', content: [...paragraphs, ...changes] };
  }
}

/** Some editors answer by the kind alone, with the first option that allows or the first that rejects. */
function optionOf(choice: Choice): PermissionOption {
  const { id, label, detail } = choice;
  const allows = LASTING.has(id) ? 'allow_always' : 'allow_once';
  return {
    optionId: id,
    name: detail ? `${label} (${oneLine(detail, 200)})` : label,
    kind: isRefusal(choice) ? 'reject_once' : allows,
  };
}

/** A model or another agent writes its own choices, so a plain "No" counts too. It can still be picked if it is none. */
function isRefusal({ id, label, refuses }: Choice): boolean {
  return refuses ?? (id === 'no' || /^no($|[,.])/i.test(label));
}
