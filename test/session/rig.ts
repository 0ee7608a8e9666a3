import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import type { Command } from '../../src/protocol/command.ts';
import type { AgentEvent, EventOf } from '../../src/protocol/event.ts';
import type { Feature } from '../../src/protocol/feature.ts';
import type { NewMessage } from '../../src/protocol/inbox.ts';
import type { Model, ModelReply, ModelRequest } from '../../src/protocol/model.ts';
import type { Item } from '../../src/protocol/transcript.ts';
import type { Work } from '../../src/protocol/work.ts';
import { locatePaths } from '../../src/config/paths.ts';
import { Gate } from '../../src/permissions/gate.ts';
import { Permissions } from '../../src/permissions/permissions.ts';
import { contextFeature } from '../../src/engine/native/context/feature.ts';
import type { Engine, SessionParts } from '../../src/session/engine.ts';
import { NativeEngine } from '../../src/engine/native/native-engine.ts';
import { type SessionSetup, Session } from '../../src/session/session.ts';
import type { SessionRecord } from '../../src/store/session-record.ts';
import { Store } from '../../src/store/store.ts';
import { defineTool, type Outcome } from '../../src/tools/define-tool.ts';
import { createSandbox } from '../support/sandbox.ts';

/** Calls that stay open until the test settles them, or their signal aborts. */
class OpenCalls<Result> extends Array<PromiseWithResolvers<Result>> {
  static [Symbol.species] = Array;

  wait(signal: AbortSignal): Promise<Result> {
    signal.throwIfAborted();
    const call = Promise.withResolvers<Result>();
    this.push(call);
    signal.addEventListener('abort', () => {
      if (this.includes(call)) this.splice(this.indexOf(call), 1);
      call.reject(signal.reason);
    });
    return call.promise;
  }
}

export interface RigOptions {
  /** More for the session to do, made anew at each start. */
  setUp?(parts: SessionParts, store: Store): Pick<SessionSetup, 'features' | 'respond'>;
  emit?(event: AgentEvent): void;
  /** Puts something in front of baton's own engine. */
  wrapEngine?(
    parts: SessionParts,
    own: { engine: Engine; gate: Gate; modelCalls: OpenCalls<ModelReply> },
  ): Engine & Feature;
}

/** A real session, engine and store, whose model and tools move only when the test says so. */
export class Rig {
  session!: Session;
  record!: SessionRecord;
  /** Those since the last start. */
  events: AgentEvent[] = [];
  readonly requests: ModelRequest[] = [];
  modelCalls = new OpenCalls<ModelReply>();
  toolCalls = new OpenCalls<Outcome>();
  /** For a test to add hooks to. */
  readonly feature: Feature = {};
  readonly #folder: string;
  readonly #options: RigOptions;
  #store!: Store;
  #id: string | undefined;
  #callCount = 0;

  constructor(folder: string, options: RigOptions = {}) {
    this.#folder = folder;
    this.#options = options;
    this.#start();
  }

  /** Cuts the session off from its files before it can tidy up, and opens it anew. */
  restart() {
    this.kill();
    this.#start();
  }

  kill() {
    this.#store.close();
    this.record.close();
    void this.session.close();
  }

  /** Waits until nothing more can happen without the test. */
  async settle() {
    do await nextTurn();
    while (this.status.state === 'working' && this.modelCalls.length + this.toolCalls.length === 0);
  }

  send(command: Command) {
    this.session.send(command);
    return this.settle();
  }

  /** Unless it is given one, a message's id is its text. */
  say(text: string, rest: Partial<NewMessage> = {}) {
    return this.send({ type: 'send', message: { id: text, text, ...rest } });
  }

  answer(text: string, rest: Partial<ModelReply> = {}) {
    const call = this.modelCalls.shift();
    if (!call) throw new Error('the model has not been asked');
    call.resolve({ text, calls: [], truncated: false, ...rest });
    return this.settle();
  }

  callTools(count: number) {
    const newCall = () => ({ id: `call-${++this.#callCount}`, name: 'work', args: {} });
    return this.answer('', { calls: Array.from({ length: count }, newCall) });
  }

  finishTool(outcome: Outcome = { output: 'result' }) {
    this.toolCalls.shift()?.resolve(outcome);
    return this.settle();
  }

  begin(id: string, kind: Work['kind']) {
    this.session.host.work.begin({ id, kind, title: id });
  }

  end(id: string) {
    const text = `${id} ended`;
    this.session.host.work.end(id, { state: 'done' }, { id: text, kind: 'notice', text });
    return this.settle();
  }

  all<Type extends AgentEvent['type']>(type: Type) {
    return this.events.filter((event): event is EventOf<Type> => event.type === type);
  }

  get status() {
    return this.all('status').at(-1)?.status ?? { state: 'idle' };
  }

  get pending() {
    return this.all('inbox').at(-1)?.messages ?? [];
  }

  /** The texts of the latest request. */
  get sent() {
    return this.requests.at(-1)?.items.map((item: Item) => (item.type === 'tool' ? item.output : item.text));
  }

  #start() {
    const workspace = this.#folder;
    const events: AgentEvent[] = (this.events = []);
    const modelCalls = (this.modelCalls = new OpenCalls());
    const toolCalls = (this.toolCalls = new OpenCalls());
    const model: Model = {
      name: 'stepped',
      contextWindow: async () => 1_000_000,
      generate: async (request) => {
        this.requests.push(request);
        return modelCalls.wait(request.signal);
      },
    };
    const tool = defineTool({
      name: 'work',
      description: 'Works until the test ends it.',
      schema: z.object({}),
      effect: 'read',
      run: async (_args, { signal }) => toolCalls.wait(signal),
      title: () => '',
    });

    const { feature } = this;
    const { setUp, emit, wrapEngine } = this.#options;
    const store = (this.#store = new Store(join(workspace, 'baton.db')));
    this.record =
      this.#id && this.#store.has(this.#id)
        ? this.#store.open(this.#id)
        : this.#store.create({ workspace, agent: 'baton' });
    this.#id = this.record.header.id;
    this.session = new Session({
      record: this.record,
      emit(event) {
        events.push(event);
        emit?.(event);
      },
      approval: 'auto',
      setUp(parts) {
        const added = setUp?.(parts, store) ?? { features: [] };
        const features = [{ tools: () => [tool] }, feature, ...added.features];
        const paths = locatePaths({ HOME: parts.host.info.workspace });
        const permissions = new Permissions(parts.host, { paths, rules: () => ({ allow: [], deny: [] }) });
        const gate = new Gate(parts.host, { permissions, env: {}, trusted: () => false });
        const engine = new NativeEngine(parts, { features, model: () => model, gate });
        const wrapped = wrapEngine?.(parts, { engine, gate, modelCalls });
        return {
          ...added,
          features: [
            ...added.features,
            contextFeature(parts.host, engine.context),
            ...(wrapped ? [wrapped] : []),
          ],
          engine: wrapped ?? engine,
          takeOver: () => Promise.reject(new Error('there is no terminal')),
        };
      },
    });
    this.session.open();
  }
}

/** A rig whose model is being asked about the message `go`. */
export async function midRun() {
  const rig = new Rig(createSandbox().workspace);
  onTestFinished(() => rig.kill());
  await rig.say('go');
  return rig;
}
