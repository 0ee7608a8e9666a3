import { type Fields, fieldsOf, numberOf, stringOf } from '../../../system/fields.ts';
import type { DriverConnection, Driver, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { Image } from '../../../protocol/transcript.ts';
import { AgentProcess } from '../agent-process.ts';
import { OpenCalls } from '../open-calls.ts';
import { UNFINISHED } from '../turn.ts';
import { CATALOGUE_REQUESTS, tellCatalogue } from './catalogue.ts';
import { answerDialog, APPROVAL, writeExtension } from './extension.ts';
import { narratePi } from './narrator.ts';

const CUT_SHORT = new Map<unknown, string>([
  ['length', UNFINISHED.outputLimit],
  ['aborted', UNFINISHED.cancelled],
]);

/** pi, in its RPC mode. */
export function piDriver(loginHint: string): Driver {
  return {
    connect: async (terms, listener, signal) =>
      new PiConnection(terms, listener, loginHint, await writeExtension(terms.env)).open(signal),
  };
}

class PiConnection implements DriverConnection {
  takesImages = false;
  readonly #agent: AgentProcess;
  readonly #listener: DriverListener;
  readonly #calls: OpenCalls;
  /** Steering that pi has not yet put to the model, oldest first. */
  readonly #steers: ((taken: boolean) => void)[] = [];
  #queued = 0;
  #asks = false;
  /** Whether pi is running, or has said that it will: `agent_end` comes before a retry or a compaction too. */
  #busy = false;
  #error: string | undefined;

  constructor(terms: DriverTerms, listener: DriverListener, loginHint: string, extension: string) {
    const args = piArgs(terms, extension);
    const program = {
      name: 'pi',
      loginHint,
      args,
      onMessage: (event: Fields) => this.#hear(event),
    };
    this.#listener = listener;
    this.#agent = new AgentProcess(program, terms, listener);
    this.#calls = new OpenCalls(this.#agent, terms, listener);
  }

  async open(signal: AbortSignal): Promise<DriverConnection> {
    await this.#agent.open(signal, () => this.#handshake());
    for (const request of CATALOGUE_REQUESTS) this.#agent.write(request);
    return this;
  }

  async turn(message: string, taken: () => void, signal: AbortSignal, images?: Image[]): Promise<void> {
    this.#error = undefined;
    const turn = this.#agent.turn(
      {
        start: async () => {
          await this.#command(commandFor(message, images));
          taken();
          // An abort that overtook the prompt found nothing to stop.
          if (signal.aborted) await this.#command({ type: 'abort' });
          // One of its slash commands may have started no run.
          await this.#endIfAtRest();
        },
        interrupt: () => this.#command({ type: 'abort' }),
      },
      signal,
    );
    await turn.finally(() => this.#dropSteers());
  }

  async steer(message: string, images?: Image[]): Promise<boolean> {
    if (!this.#agent.working || !this.#busy) return false;
    return new Promise((resolve) => {
      this.#steers.push(resolve);
      this.#command({ type: 'steer', message, images: images?.map(blockOf) }).catch(() => {
        const at = this.#steers.indexOf(resolve);
        if (at >= 0) this.#steers.splice(at, 1);
        resolve(false);
      });
    });
  }

  close(): Promise<void> {
    return this.#agent.close();
  }

  async #handshake(): Promise<void> {
    const state = await this.#command({ type: 'get_state' });
    if (!this.#asks) {
      throw this.#agent.failure('It did not load the extension that makes it ask for approval. Update pi.');
    }
    const session = stringOf(state.sessionId);
    const { id, contextWindow, input } = fieldsOf(state.model);
    this.takesImages = Array.isArray(input) && input.includes('image');
    if (session) this.#listener.session(session);
    if (typeof id === 'string') this.#listener.model(id);
    if (contextWindow) this.#listener.usage({ contextWindow: numberOf(contextWindow) });
  }

  async #command(command: Fields): Promise<Fields> {
    const { success, error, data } = await this.#agent.request((id) => ({ id, ...command }));
    if (!success) throw this.#agent.failure(stringOf(error) ?? 'It refused a command.');
    return fieldsOf(data);
  }

  #hear(event: Fields): void {
    narratePi(event, this.#listener, this.#calls);
    switch (event.type) {
      case 'response':
        tellCatalogue(event, this.#listener);
        return void this.#agent.reply(event.id, event);
      case 'extension_ui_request':
        this.#asks ||= event.statusKey === APPROVAL;
        return void this.#answer(event);
      case 'queue_update':
        return this.#countSteering(Array.isArray(event.steering) ? event.steering.length : 0);
      case 'message_end':
        return this.#noteOutcome(fieldsOf(event.message));
      case 'auto_retry_start':
        this.#agent.noteRetry(String(event.errorMessage));
        return this.#setBusy(true);
      case 'agent_start':
      case 'compaction_start':
        return this.#setBusy(true);
      case 'agent_end':
        return this.#setBusy(false);
      case 'auto_retry_end':
        return this.#setBusy(event.success === true);
      case 'compaction_end':
        return this.#setBusy(event.willRetry === true);
    }
  }

  async #answer(request: Fields): Promise<void> {
    const answer = await answerDialog(request, this.#calls, this.#listener);
    if (answer) this.#agent.write({ type: 'extension_ui_response', id: request.id, ...answer });
  }

  /** The queue shrinks as the model is given each message. Texts are no guide: pi expands templates in them. */
  #countSteering(queued: number): void {
    if (queued < this.#queued) this.#steers.shift()?.(true);
    this.#queued = queued;
  }

  /** pi reports a failed request only in the reply that it did not get. */
  #noteOutcome({ role, stopReason, errorMessage }: Fields): void {
    if (role !== 'assistant') return;
    this.#error =
      stopReason === 'error' ? (stringOf(errorMessage) ?? 'The request failed.') : CUT_SHORT.get(stopReason);
  }

  #setBusy(busy: boolean): void {
    this.#busy = busy;
    // If the process is lost meanwhile, that ends the turn.
    if (!busy) this.#endIfAtRest().catch(() => {});
  }

  /** By the time that pi answers, it has announced any retry or compaction. */
  async #endIfAtRest(): Promise<void> {
    const { isStreaming, isCompacting } = await this.#command({ type: 'get_state' });
    if (!this.#busy && !isStreaming && !isCompacting) this.#agent.endTurn(this.#error);
  }

  /** pi would keep them for its next turn, when baton sends them again. Only reopening the session clears its queue. */
  async #dropSteers(): Promise<void> {
    if (this.#steers.length === 0) return;
    for (const settle of this.#steers.splice(0)) settle(false);
    this.#queued = 0;
    try {
      const { sessionFile } = await this.#command({ type: 'get_state' });
      await this.#command({ type: 'switch_session', sessionPath: sessionFile });
      await this.#handshake();
    } catch {
      // The process has gone, and its queue with it.
    }
  }
}

function commandFor(message: string, images: Image[] | undefined): Fields {
  const compact = /^\/compact(?:\s+(.*))?$/s.exec(message);
  return compact
    ? { type: 'compact', customInstructions: compact[1] }
    : { type: 'prompt', message, images: images?.map(blockOf) };
}

function blockOf({ mediaType, base64 }: Image): Fields {
  return { type: 'image', mimeType: mediaType, data: base64 };
}

function piArgs({ resume, ephemeral, model, readOnly }: DriverTerms, extension: string): string[] {
  return [
    '--mode',
    'rpc',
    '--extension',
    extension,
    ...(resume ? [ephemeral ? '--fork' : '--session', resume] : []),
    ...(ephemeral ? ['--session-dir', ephemeral.scratch] : []),
    ...(model ? ['--model', model] : []),
    ...(readOnly ? ['--tools', 'read,grep,find,ls'] : []),
  ];
}
