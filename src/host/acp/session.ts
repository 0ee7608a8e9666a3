import { randomUUID } from 'node:crypto';
import type { ContentBlock, SessionModeState, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Command } from '../../protocol/command.ts';
import type { AgentEvent, SessionInfo } from '../../protocol/event.ts';
import type { LeaveKind, SessionLink, Sessions } from '../../protocol/live.ts';
import { COMMAND_ALIASES, SCREEN_COMMANDS } from '../../protocol/screen-commands.ts';
import { EMPTY_VIEW, reduceView } from '../../protocol/session-view.ts';
import type { SessionTarget } from '../../protocol/target.ts';
import type { Item } from '../../protocol/transcript.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { controlUpdates, modesOf, offeredCommands, TERMINAL_COMMANDS } from './controls.ts';
import { type Prompt, readPrompt } from './prompt.ts';
import { type Editor, EditorQuestions } from './questions.ts';
import { Thread } from './thread.ts';
import type { Folders } from './tool-calls.ts';
import { STOPPED, Turns } from './turns.ts';

/** A path such as `/etc/hosts is wrong` is not a command. */
const SLASH = /^\/([\p{L}\p{M}\p{N}_:+-]+)(?:\s+(.*))?$/su;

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
  /** The changes of mode that the session has yet to confirm, by request. */
  readonly #modeChanges = new Map<string, (error?: string) => void>();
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
    for (const update of controlUpdates(EMPTY_VIEW, this.#view)) this.#update(update);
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
    const requestId = randomUUID();
    this.#send({ type: 'slash', name: 'approval', argument: mode, requestId });
    return new Promise((resolve, reject) => {
      this.#modeChanges.set(requestId, (error) => {
        this.#modeChanges.delete(requestId);
        if (error === undefined) resolve();
        else reject(new UserError(error));
      });
    });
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
    const [, typed, argument = ''] = SLASH.exec(prompt.text) ?? [];
    if (typed === undefined) {
      const id = randomUUID();
      this.#thread.skip([id]);
      return this.#turns.message(id, prompt);
    }
    this.#thread.skip([]);
    const name = COMMAND_ALIASES.get(typed) ?? typed;
    if (name === 'help') return this.#help();
    if (prompt.images) throw new UsageError('An image goes with a message, not a command.');
    if ([...TERMINAL_COMMANDS, ...SCREEN_COMMANDS].includes(name))
      throw new UsageError(
        `/${typed} works only in a terminal: baton attach ${this.#view.info?.id.slice(0, 8)}`,
      );
    return this.#turns.command(name, argument);
  }

  async #help(): Promise<StopReason> {
    const lines = offeredCommands(this.#view).map(({ name, summary }) => `- \`/${name}\` ${summary}`);
    this.#thread.say(lines.join('\n'), 'markdown');
    return 'end_turn';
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
    if (event.type === 'result') this.#modeChanges.get(event.requestId)?.(event.error);
    if (view.info && !this.#id) {
      this.#id = view.info.id;
      this.#opened.resolve(view.info);
    }
    if (this.#questions) {
      this.#questions.withdrawClosed(view);
      this.#show(event, before.info);
      for (const update of controlUpdates(before, view)) this.#update(update);
      this.#questions.askNew(view);
    }
    this.#turns.apply(event);
  }

  #show(event: AgentEvent, before: SessionInfo | undefined): void {
    const { info } = this.#view;
    // An open turn fails with these words.
    if (event.type === 'closed' && !this.#turns.isAnyOpen) this.say(event.error ?? STOPPED);
    // The editor's own picker shows the new mode.
    if (event.type === 'item' && event.item.type === 'info' && this.#modeChanges.size > 0)
      this.#thread.skip(event.item.text.startsWith('Mode ') ? [event.item.id] : []);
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
