import { type Fields, fieldsOf, listOf, numberOf, parseFields, stringOf } from '../../../system/fields.ts';
import type { DriverListener, DriverTerms, UsageReport } from '../../../protocol/driver.ts';
import { oneLine, plural } from '../../../system/text.ts';
import type { ToolCall } from '../../../protocol/transcript.ts';
import { showChecklist } from '../show-checklist.ts';
import { callOf } from '../tool-use.ts';
import { resultOf, toolUseOf } from './items.ts';

/** Turns the notifications of one thread into what baton shows. */
export class Feed {
  readonly #terms: DriverTerms;
  readonly #listener: DriverListener;
  readonly #streamed = new Set<unknown>();
  readonly #started = new Set<string>();
  readonly #warned = new Set<string>();
  /** A review starts under one id and reports under another, its root. */
  #turn: Fields = {};
  #totalTokens: unknown;

  constructor(terms: DriverTerms, listener: DriverListener) {
    this.#terms = terms;
    this.#listener = listener;
  }

  take(method: string, params: Fields): void {
    // Codex also reports on past turns: the usage of a resumed thread, and commands that outlived theirs.
    const inTurn = params.turnId === this.#turn.id || params.turnId === this.#turn.rootTurnId;
    const text = stringOf(params.delta) ?? '';
    switch (method) {
      case 'turn/started':
      case 'turn/completed':
        this.#turn = method === 'turn/started' ? fieldsOf(params.turn) : {};
        return;
      case 'turn/plan/updated':
        return showChecklist(listOf(params.plan).map(stepOf), this.#listener);
      case 'item/mcpToolCall/progress':
        return this.#listener.callProgress?.(String(params.itemId), stringOf(params.message) ?? '');
      case 'item/plan/delta':
      case 'item/agentMessage/delta':
        this.#streamed.add(params.itemId);
        return this.#listener.delta('text', text);
      case 'item/reasoning/summaryTextDelta':
      case 'item/reasoning/textDelta':
        return this.#listener.delta('reasoning', text);
      case 'item/reasoning/summaryPartAdded':
        return params.summaryIndex ? this.#listener.delta('reasoning', '\n\n') : undefined;
      case 'item/started':
        return this.#start(fieldsOf(params.item));
      case 'item/completed':
        return inTurn ? this.#complete(fieldsOf(params.item)) : undefined;
      case 'thread/tokenUsage/updated':
        return this.#count(fieldsOf(params.tokenUsage), inTurn);
      case 'error':
        return params.willRetry ? this.#listener.waiting(oneLine(describeError(params.error))) : undefined;
      case 'model/rerouted':
        return this.#listener.model(String(params.toModel));
      case 'warning':
        return this.#warn(stringOf(params.message));
      case 'mcpServer/startupStatus/updated':
        return this.#warn(stringOf(params.error));
    }
  }

  #start(item: Fields): void {
    this.#listener.waiting(item.type === 'contextCompaction' ? 'Compacting' : undefined);
    const call = callOfItem(item, this.#terms);
    if (!call || this.#started.has(call.id)) return;
    this.#started.add(call.id);
    this.#listener.callStart(call);
  }

  #complete(item: Fields): void {
    if (item.type === 'agentMessage' || item.type === 'plan') {
      if (!this.#streamed.delete(item.id)) this.#listener.delta('text', stringOf(item.text) ?? '');
      // A plan is part of the message around it.
      return item.type === 'plan' ? undefined : this.#listener.messageEnd();
    }
    if (item.type === 'contextCompaction') return this.#listener.warn('Codex compacted the conversation.');
    const call = callOfItem(item, this.#terms);
    if (!call || !this.#started.delete(call.id)) return;
    this.#listener.callEnd({ ...resultOf(item), title: call.title });
  }

  /** An interrupt makes Codex report the last request again. */
  #count(usage: Fields, inTurn: boolean): void {
    const { totalTokens } = fieldsOf(usage.total);
    const last = fieldsOf(usage.last);
    const isNew = inTurn && totalTokens !== this.#totalTokens;
    this.#totalTokens = totalTokens;
    this.#listener.usage({
      ...(isNew && { ...usageOf(last), turn: true }),
      contextTokens: numberOf(last.totalTokens),
      contextWindow: numberOf(usage.modelContextWindow),
    });
  }

  /** Codex repeats some warnings at every turn. */
  #warn(text: string | undefined): void {
    if (!text || this.#warned.has(text)) return;
    this.#warned.add(text);
    this.#listener.warn(`Codex: ${text}`, { once: true });
  }
}

export function usageOf({ inputTokens, outputTokens, cachedInputTokens }: Fields): UsageReport {
  return {
    inputTokens: numberOf(inputTokens),
    outputTokens: numberOf(outputTokens),
    cachedTokens: numberOf(cachedInputTokens),
  };
}

function stepOf({ step, status }: Fields): { text: unknown; status: unknown } {
  return { text: step, status: status === 'inProgress' ? 'in_progress' : status };
}

export function callOfItem(item: Fields, terms: DriverTerms): ToolCall | undefined {
  const use = toolUseOf(item);
  if (!use) return undefined;
  const call = callOf(use, terms);
  const others = Array.isArray(item.changes) ? item.changes.length - 1 : 0;
  return others > 0 ? { ...call, title: `${call.title} and ${plural(others, 'other file')}` } : call;
}

/** Codex passes on some of the API's errors as their JSON bodies. */
export function describeError(error: unknown): string {
  const { message, additionalDetails } = fieldsOf(error);
  const said = stringOf(message) ?? 'The turn failed.';
  const inner = stringOf(fieldsOf(parseFields(said)?.error).message);
  return [inner ?? said, stringOf(additionalDetails)].filter(Boolean).join(': ');
}
