import { randomUUID } from 'node:crypto';
import type { ContentBlock, SessionModeState, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { modeLine } from '../../permissions/commands.ts';
import type { Command } from '../../protocol/command.ts';
import type { AgentEvent, SessionInfo, SessionView } from '../../protocol/event.ts';
import type { LeaveKind, SessionLink, Sessions } from '../../protocol/live.ts';
import { SCREEN_COMMANDS } from '../../protocol/screen-commands.ts';
import { EMPTY_VIEW, reduceView } from '../../protocol/session-view.ts';
import type { SessionTarget } from '../../protocol/target.ts';
import type { Item, ItemOf } from '../../protocol/transcript.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { parseSlash } from '../../system/slash-syntax.ts';
import { oneLine } from '../../system/text.ts';
import { isActive } from '../../system/work-status.ts';
import { controlUpdates, modesOf, offeredCommands, STOP_WORK, TERMINAL_COMMANDS } from './controls.ts';
import { type Prompt, readPrompt } from './prompt.ts';
import { type Editor, EditorQuestions } from './questions.ts';
import { Thread } from './thread.ts';
import type { Folders } from './tool-calls.ts';
import { STOPPED, Turns } from './turns.ts';
import { workUpdates } from './work.ts';

export interface EditorSessionOptions {
  editor: Editor;
  sessions: Sessions;
  target: SessionTarget;
  home: string;
}

/** One of an editor's threads: a client of a session in a host, like any terminal. */
export class EditorSession {
  readonly #editor: Editor;
  readonly #home: string;
  readonly #target: SessionTarget;
  readonly #link: SessionLink;
  readonly #turns: Turns;
  readonly #opened = Promise.withResolvers<SessionInfo>();
  /** The commands that the session has yet to confirm, by request. */
  readonly #requests = new Map<string, (error?: string) => void>();
  /** An error that is not shown until it is known whether a prompt fails with the same words. */
  #withheld: ItemOf<'info'> | undefined;
  #thread = this.#newThread();
  #questions: EditorQuestions | undefined;
  #view = EMPTY_VIEW;
  /** The editor keeps this id, even if a command such as `/rewind` goes on in another session. */
  #id = '';
  /** It was stopped while empty, and such a session is not kept. */
  #isDiscarded = false;
  /** Reading a prompt takes time, and nothing that the editor says later may overtake it. */
  #reading: Promise<unknown> = Promise.resolve();

  constructor({ editor, sessions, target, home }: EditorSessionOptions) {
    this.#editor = editor;
    this.#home = home;
    this.#target = target;
    this.#link = sessions.link(target, (event) => this.#receive(event), { questions: true });
    this.#turns = new Turns({
      view: () => this.#view,
      send: (command) => this.#send(command),
      say: (text) => this.say(text),
    });
  }

  /** Rejects with the reason if the session does not open. */
  get opened(): Promise<SessionInfo> {
    return this.#opened.promise;
  }

  get modes(): SessionModeState | undefined {
    return this.#view.info && modesOf(this.#view.info.approval);
  }

  /** Sends the whole conversation. The view has only its end, and `stored` may be ahead of the view. */
  replay(stored: (id: string) => Item[]): void {
    const { info, items, earlier } = this.#view;
    const all = info && earlier > 0 ? stored(info.id) : [];
    const overlap = all.findIndex(({ id }) => items.some((item) => item.id === id));
    // If it was open already, its dialogs have gone with the old thread, and must be put again.
    this.#questions?.withdrawClosed(EMPTY_VIEW);
    this.#thread = this.#newThread();
    this.#thread.catchUp({
      ...this.#view,
      items: [...(overlap < 0 ? all : all.slice(0, overlap)), ...items],
    });
  }

  /** For an editor that has kept the conversation itself. */
  skipHistory(): void {
    this.#thread.skip(this.#view.items.map(({ id }) => id));
  }

  /** Starts the updates. An editor drops any that come before it has been told the session's id. */
  follow(): void {
    this.#questions ??= new EditorQuestions({
      editor: this.#editor,
      sessionId: this.#id,
      folders: () => this.#folders(),
      update: (update) => this.#update(update),
      answer: (id, answer) => this.#send({ type: 'answer', id, answer }),
      say: (text) => this.say(text),
    });
    this.#thread.catchUp(this.#view);
    this.#showChangesSince(EMPTY_VIEW);
    this.#questions.askNew(this.#view);
  }

  say(text: string): void {
    this.#thread.say(text);
  }

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    const { ended } = await this.#inOrder(async () => ({ ended: this.#begin(await readPrompt(blocks)) }));
    return ended;
  }

  cancel(): Promise<void> {
    return this.#inOrder(() => {
      this.#turns.cancel();
      // A menu that a command has opened is not part of any run.
      this.#questions?.dismissAll();
    });
  }

  setMode(mode: string): Promise<void> {
    return this.#request({ type: 'slash', name: 'approval', argument: mode });
  }

  /** Stops what the editor asked for, and nothing that was typed in a terminal. */
  async close(): Promise<void> {
    await this.#reading;
    if (this.#turns.isAnyOpen) await this.cancel();
    await this.leave('detach');
  }

  async leave(how: LeaveKind): Promise<void> {
    await this.#reading;
    await this.#link.leave(how);
    this.#turns.abandon('cancelled');
    this.#questions?.withdrawClosed(EMPTY_VIEW);
  }

  #begin(prompt: Prompt): Promise<StopReason> {
    const slash = parseSlash(prompt.text);
    if (!slash) {
      const id = randomUUID();
      this.#thread.skip([id]);
      return this.#turns.message(id, prompt);
    }
    this.#thread.skip([]);
    const { name, argument } = slash;
    if (name === 'help') return this.#help();
    if (name === STOP_WORK.name) return this.#stopWork(argument);
    if (prompt.images) throw new UsageError('An image goes with a message, not a command.');
    if ([...TERMINAL_COMMANDS, ...SCREEN_COMMANDS].includes(name))
      throw new UsageError(
        `/${name} works only in a terminal: baton attach ${this.#view.info?.id.slice(0, 8)}`,
      );
    return this.#turns.command(name, argument);
  }

  async #help(): Promise<StopReason> {
    const lines = offeredCommands(this.#view).map(({ name, summary }) => `- \`/${name}\` ${summary}`);
    this.#thread.say(lines.join('\n'), 'markdown');
    return 'end_turn';
  }

  async #stopWork(name: string): Promise<StopReason> {
    const ids = name ? [name] : activeWork(this.#view);
    await Promise.all(ids.map((id) => this.#request({ type: 'stop-work', id })));
    this.say(ids.length > 0 ? oneLine(`Stopped ${ids.join(', ')}.`, 200) : 'Nothing is running.');
    return 'end_turn';
  }

  #request(command: Command): Promise<void> {
    const requestId = randomUUID();
    return new Promise((resolve, reject) => {
      this.#requests.set(requestId, (error) => {
        this.#requests.delete(requestId);
        if (error === undefined) resolve();
        else reject(new UserError(error));
      });
      this.#send({ ...command, requestId });
    });
  }

  #send(command: Command): void {
    if (this.#isDiscarded) {
      this.#isDiscarded = false;
      const flags = { ...this.#target.flags, approval: this.#view.info?.approval, yolo: undefined };
      this.#link.goTo({ ...this.#target, flags });
    }
    this.#link.send(command);
  }

  #receive(event: AgentEvent): void {
    const before = this.#view;
    const view = (this.#view = reduceView(before, event));
    if (event.type === 'closed') this.#opened.reject(new UserError(event.error ?? STOPPED));
    if (event.type === 'closed') this.#isDiscarded = event.reason === 'stopped' && !view.info?.title;
    if (event.type === 'result') this.#requests.get(event.requestId)?.(event.error);
    if (view.info && !this.#id) {
      this.#id = view.info.id;
      this.#opened.resolve(view.info);
    }
    if (this.#questions) {
      this.#questions.withdrawClosed(view);
      if (!this.#withholds(event)) this.#show(event, before.info);
      this.#showChangesSince(before);
      this.#questions.askNew(view);
    }
    this.#turns.apply(event);
  }

  /** A run that fails tells its error, tidies its calls and inbox, and ends. An editor shows a prompt's error itself. */
  #withholds(event: AgentEvent): boolean {
    const earlier = this.#withheld;
    if (earlier && event.type !== 'inbox' && !(event.type === 'item' && event.item.type === 'tool')) {
      this.#withheld = undefined;
      const fails = event.type === 'run-end' && event.limit !== 'max-turns' && this.#turns.reportsFailure;
      if (fails && event.error === earlier.text) this.#thread.skip([earlier.id]);
      else this.#thread.apply({ type: 'item', item: earlier });
    }
    if (event.type !== 'item' || event.item.type !== 'info' || event.item.level !== 'error') return false;
    if (this.#turns.reportsFailure) this.#withheld = event.item;
    return this.#withheld !== undefined;
  }

  #showChangesSince(before: SessionView): void {
    for (const update of workUpdates(before.work, this.#view.work)) this.#update(update);
    for (const update of controlUpdates(before, this.#view)) this.#update(update);
    // The editor's own prompts are taken back instead.
    for (const { id, text } of heldMessages(this.#view)) {
      const isKnown = this.#turns.has(id) || heldMessages(before).some((each) => each.id === id);
      if (!isKnown) this.say(`Held, and sent with your next prompt: ${oneLine(text)}`);
    }
  }

  #show(event: AgentEvent, before: SessionInfo | undefined): void {
    const { info } = this.#view;
    // An open turn fails with these words.
    if (event.type === 'closed' && !this.#turns.isAnyOpen) this.say(event.error ?? STOPPED);
    // The editor's own picker shows the new mode.
    if (event.type === 'item' && event.item.type === 'info' && info && this.#requests.size > 0)
      this.#thread.skip(event.item.text === modeLine(info.approval) ? [event.item.id] : []);
    // Some editors cancel in order to send a prompt, so a cancel spares the work, as Esc does.
    const spared = event.type === 'run-end' && event.outcome === 'interrupted' ? activeWork(this.#view) : [];
    if (spared.length > 0)
      this.say(`Still running: ${spared.join(', ')}. To stop that too: /${STOP_WORK.name}`);
    if (event.type !== 'session' && event.type !== 'snapshot') return this.#thread.apply(event);
    if (!info || info.id === before?.id) return this.#thread.catchUp(this.#view);
    this.skipHistory();
    this.say(
      `This thread now goes on in session ${info.id.slice(0, 8)}. To come back to it later, open that one.`,
    );
  }

  #inOrder<Result>(act: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#reading.then(act);
    this.#reading = result.catch(() => {});
    return result;
  }

  #newThread(): Thread {
    return new Thread(
      (update) => this.#update(update),
      () => this.#folders(),
    );
  }

  #folders(): Folders {
    return { workspace: this.#view.info?.workspace ?? this.#home, home: this.#home };
  }

  #update(update: SessionUpdate): void {
    // It fails only when the editor has gone, which ends this process.
    this.#editor.client.notify('session/update', { sessionId: this.#id, update }).catch(() => {});
  }
}

function activeWork({ work }: SessionView): string[] {
  return work.filter(isActive).map(({ id }) => id);
}

function heldMessages({ inbox }: SessionView): SessionView['inbox'] {
  return inbox.filter(({ kind, state }) => kind === 'user' && state === 'held');
}
