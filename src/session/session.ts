import { randomUUID } from 'node:crypto';
import { conceal } from '../config/conceal.ts';
import type { Agent, EventSink } from '../protocol/agent.ts';
import type { Grant, SenderLimit } from '../protocol/rules.ts';
import type { Command, CommandOf } from '../protocol/command.ts';
import { describeFailure, UserError } from '../system/errors.ts';
import type { SessionInfo } from '../protocol/event.ts';
import type { Feature, SessionHost, SlashCommand } from '../protocol/feature.ts';
import type { TakeoverRequest } from '../protocol/history.ts';
import { withLatestImages } from '../protocol/images.ts';
import { messageSchema, type NewMessage } from '../protocol/inbox.ts';
import { passingLine } from './passing-line.ts';
import { oneLine } from '../system/text.ts';
import { RECENT_ITEMS } from '../protocol/session-view.ts';
import type { SessionRecord } from '../store/session-record.ts';
import type { Engine, SessionParts } from './engine.ts';
import { Inbox } from './inbox.ts';
import { EventBus } from './event-bus.ts';
import { Questions } from './questions.ts';
import { RunLoop } from './run-loop.ts';
import { Transcript } from './transcript.ts';
import { WorkBoard } from './work-board.ts';

const CLOSING = 'The session is closing. Send it again.';

export interface SessionSetup {
  engine: Engine;
  /** Those in use now. They change with the agent that answers. */
  readonly features: readonly Feature[];
  takeOver(request: TakeoverRequest): Promise<void>;
  /** What it would do that the limit does not allow, if anything. */
  excessOver?(limit: SenderLimit): string | undefined;
  /** Present in a sub-agent. */
  inherit?(grant: Grant): void;
  /** Present in a member of a team. */
  respond?(response: CommandOf<'team-response'>): void;
}

export interface SessionOptions extends Pick<SessionInfo, 'model' | 'approval'> {
  record: SessionRecord;
  emit: EventSink;
  /** The API keys, which neither the transcript nor the client may see. */
  keys?(): readonly string[];
  /** Must not use the parts before it returns, other than to read what is stored. */
  setUp(parts: SessionParts): SessionSetup;
}

/** One conversation as an `Agent`: routes each command to the part that it concerns. */
export class Session implements Agent {
  readonly host: SessionHost;
  readonly #record: SessionRecord;
  readonly #client: EventSink;
  readonly #events: EventBus;
  readonly #transcript: Transcript;
  readonly #inbox: Inbox;
  readonly #work: WorkBoard;
  readonly #questions: Questions;
  readonly #setup: SessionSetup;
  readonly #loop: RunLoop;
  /** Every feature that has been in use. */
  readonly #opened = new Set<Feature>();
  #info: SessionInfo;
  #phase: 'opening' | 'open' | 'closing' | 'closed' = 'opening';
  #closing: Promise<void> | undefined;

  constructor({ record, emit, setUp, model, approval, keys = () => [] }: SessionOptions) {
    const { id, title, workspace, agent } = record.header;
    this.#info = { id, title, workspace, agent, model, approval };
    this.#record = record;
    this.#client = (event) => emit(conceal(event, keys()));
    this.#events = new EventBus(this.#client);
    this.#transcript = new Transcript(record, this.#events.emit, keys);
    this.#inbox = new Inbox(record, this.#transcript, this.#events.emit, () => this.#inboxChanged());
    this.#work = new WorkBoard(record, this.#slot, this.#inbox, this.#events.emit, () => this.#loop.wake());
    this.#questions = new Questions(this.#events.emit);
    this.host = this.#createHost();
    this.#recover();

    const parts = { host: this.host, inbox: this.#inbox, transcript: this.#transcript };
    this.#setup = setUp(parts);
    this.#loop = new RunLoop(parts, this.#setup.engine, this.#work, () => this.#setup.features);
  }

  /** Tells the client where things stand, and starts whatever is due. `greeting` says how the user came here. */
  open(greeting?: string): void {
    this.#phase = 'open';
    const features = this.#newFeatures();
    this.#events.open(this.#opened);
    const items = withLatestImages(this.#record.items.last(RECENT_ITEMS));
    const earlier = this.#record.items.count() - items.length;
    this.#events.emit({
      type: 'session',
      info: this.#info,
      items,
      earlier,
      ...(this.#record.forked && { forked: true }),
    });
    this.#events.emit({ type: 'commands', commands: this.host.commands() });
    this.#events.emit({ type: 'work', work: this.#work.list() });
    if (greeting) this.#tell(greeting, { passing: true });
    for (const feature of features) feature.open?.();
    this.#inboxChanged();
  }

  send(command: Command): void {
    this.#events.betweenEvents(() => this.#receive(command));
  }

  close(): Promise<void> {
    this.#events.catchUp();
    return (this.#closing ??= this.#close());
  }

  #receive(command: Command): void {
    const { requestId } = command;
    // Straight to the client: the command may have been one that closes this session.
    const settle = (error?: string): void => {
      if (requestId !== undefined) this.#client({ type: 'result', requestId, error });
    };
    if (command.type === 'send')
      return settle(this.#acknowledge(command.message.id, () => this.#admit(command)));
    if (command.type === 'message-work')
      return settle(
        this.#acknowledge(command.messageId ?? randomUUID(), () =>
          this.#messageWork(command.id, command.text),
        ),
      );
    if (this.#phase !== 'open') return settle(CLOSING);
    this.#runCommand(command).then(
      () => settle(),
      (error: unknown) =>
        requestId === undefined
          ? this.#tell(describeFailure(error), { level: 'error', passing: true })
          : settle(describeFailure(error)),
    );
  }

  async #close(): Promise<void> {
    if (this.#phase === 'closing') return;
    this.#phase = 'closing';
    this.#work.close();
    const stopped = this.#loop.close();
    this.#questions.close();
    this.#newFeatures();
    await Promise.allSettled([stopped, ...[...this.#opened].map((feature) => feature.close?.())]);
    this.#phase = 'closed';
    this.#events.close();
    this.#record.close();
  }

  async #runCommand(command: Exclude<Command, CommandOf<'send' | 'message-work'>>): Promise<void> {
    switch (command.type) {
      case 'edit':
        return this.#inbox.edit(command.id, command.text);
      case 'drop':
        return this.#inbox.drop(command.id);
      case 'steer':
        return this.#inbox.steer(command.id);
      case 'move':
        return this.#inbox.move(command.id, command.by);
      case 'release':
        return this.#inbox.release();
      case 'interrupt':
        return this.#loop.interrupt();
      case 'background':
        return this.#setup.engine.background();
      case 'answer':
        return this.#questions.answer(command.id, command.answer);
      case 'slash':
        return this.#commandNamed(command.name).run(command.argument.trim());
      case 'takeover':
        return this.#setup.takeOver(command.request);
      case 'grant':
        return this.#setup.inherit?.(command.grant);
      case 'team-response':
        return this.#setup.respond?.(command);
      case 'stop-work':
        return this.#work.controlsOf(command.id).stop();
      case 'watch-work':
        return this.#work.watch(command.ids ?? (command.id === undefined ? [] : [command.id]));
    }
  }

  /** Returns the reason if the message was rejected. */
  #acknowledge(id: string, store: () => void): string | undefined {
    try {
      if (this.#phase !== 'open') throw new UserError(CLOSING);
      store();
    } catch (error) {
      this.#client({ type: 'rejected', id, reason: describeFailure(error) });
      return describeFailure(error);
    }
    this.#events.emit({ type: 'accepted', id });
    return undefined;
  }

  #admit({ message, limit }: CommandOf<'send'>): void {
    if (limit) {
      const excess = this.#setup.excessOver?.(limit);
      if (excess) throw new UserError(`Not sent to that session: ${excess}.`);
      if (
        this.#inbox.pending().some(({ kind, state, from }) => kind === 'user' && state !== 'waiting' && !from)
      )
        throw new UserError(
          'Not sent: the user is holding messages in that session, which this would release.',
        );
    }
    this.#post(message);
  }

  #post(message: NewMessage, state?: 'held'): void {
    this.#record.atomically(() => {
      this.#inbox.accept(messageSchema.parse(message), state);
      // A held notice, such as what a hook adds at the start, says nothing of the task.
      if (this.#info.title === '' && state !== 'held')
        this.#update({ title: oneLine(message.title ?? message.text) || 'untitled' });
    });
  }

  #messageWork(id: string, text: string): void {
    const controls = this.#work.controlsOf(id);
    if (!controls.message) throw new UserError(`${id} is a command, and takes no messages.`);
    controls.message(text);
  }

  /** Puts right what the last process left half done. Nothing that it left starts a run unasked. */
  #recover(): void {
    this.#transcript.closeOpenCalls('baton ended before this call finished. It may have partly run.');
    this.#inbox.hold(() => true);
    this.#work.recover();
  }

  #inboxChanged(): void {
    if (this.#phase !== 'open') return;
    try {
      this.#events.emit({ type: 'inbox', messages: this.#inbox.listed() });
    } catch {
      // The change is on disk, and must not look refused. The loop meets the same failure, and reports it.
    }
    this.#loop.wake();
  }

  /** Notes the features that have come into use, and returns them. */
  #newFeatures(): Feature[] {
    const features = this.#setup.features.filter((feature) => !this.#opened.has(feature));
    for (const feature of features) this.#opened.add(feature);
    return features;
  }

  #commands(): SlashCommand[] {
    return this.#setup.features.flatMap((feature) => feature.commands?.() ?? []);
  }

  #commandNamed(name: string): SlashCommand {
    const command =
      this.#commands().find((each) => each.name === name) ??
      this.#setup.features.flatMap((feature) => feature.commandAlias?.(name) ?? []).at(0);
    if (!command) throw new UserError(`There is no /${oneLine(name)} command. /help lists them.`);
    return command;
  }

  readonly #tell: SessionHost['tell'] = (text, { passing, ...style } = {}) => {
    if (this.#phase === 'closed') return;
    const line = { type: 'info', level: 'info', text, ...style } as const;
    try {
      if (!passing) return this.#transcript.append(line);
    } catch {
      // It is shown all the same: it may be the very line that says the disk is full.
    }
    this.#events.emit(passingLine(line));
  };

  readonly #update: SessionHost['update'] = (change) => {
    if (change.title !== undefined) this.#record.rename(change.title);
    if (change.agent !== undefined) this.#record.handTo(change.agent);
    this.#record.afterCommit(() => {
      this.#info = { ...this.#info, ...change };
      this.#events.emit({ type: 'session-info', info: this.#info });
      if (change.agent === undefined) return;
      for (const feature of this.#newFeatures()) feature.open?.();
      this.#events.emit({ type: 'commands', commands: this.host.commands() });
    });
  };

  readonly #slot: SessionHost['slot'] = (key, schema) =>
    this.#record.slot(key, schema, () => {
      const text = `This session's "${key}" record could not be read, and was set aside. The conversation is intact.`;
      this.#tell(text, { level: 'warning' });
    });

  #createHost(): SessionHost {
    const info = (): SessionInfo => this.#info;
    return {
      get info() {
        return info();
      },
      emit: this.#events.emit,
      tell: this.#tell,
      update: this.#update,
      work: this.#work,
      outbox: this.#record.outbox,
      post: (message, options) => this.#post(message, options?.quiet ? 'held' : undefined),
      retract: (id) => this.#inbox.drop(id),
      ask: (question, signal) => this.#questions.ask(question, signal),
      exclusively: (detail, task) => this.#loop.exclusively(detail, task),
      interrupt: (stop) => this.#loop.interrupt(stop),
      commands: () => this.#commands().map(({ name, summary, argument }) => ({ name, summary, argument })),
      slot: this.#slot,
      atomically: (change) => this.#record.atomically(change),
    };
  }
}
