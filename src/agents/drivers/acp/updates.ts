import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../../system/fields.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { showChecklist } from '../show-checklist.ts';
import type { Calls } from './calls.ts';
import type { Dialect } from './dialect.ts';
import { optionOf } from './session.ts';

/** Passes on what the agent reports of its session. */
export class Updates {
  readonly #dialect: Dialect;
  readonly #listener: DriverListener;
  readonly #calls: Calls;
  #messageId: unknown;
  /** What an agent that sums its usage had used before this turn. */
  #usedBefore: Fields | undefined;
  /** Text that is not shown until it is known to be an answer, and not a failure. */
  #doubtful: string | undefined;
  /** The session's cost in dollars, as last reported and as last counted. Unknown at first in a resumed session. */
  #cost: { reported?: number; counted?: number };

  constructor(
    dialect: Dialect,
    listener: DriverListener,
    calls: Calls,
    { isResumed }: { isResumed: boolean },
  ) {
    this.#cost = { counted: isResumed ? undefined : 0 };
    this.#dialect = dialect;
    this.#listener = listener;
    this.#calls = calls;
  }

  /** Skips the kinds that it does not know. */
  report(update: Fields, interrupted: boolean): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.#chunk('text', update);
        break;
      case 'agent_thought_chunk':
        this.#chunk('reasoning', update);
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.#showDoubtful();
        this.#calls.update(update, interrupted);
        break;
      case 'plan':
        showChecklist(
          listOf(update.entries).map(({ content, status }) => ({ text: content, status })),
          this.#listener,
        );
        break;
      case 'usage_update':
        this.#usedBefore ??= this.#dialect.usageIn?.(update);
        this.#listener.usage({ contextTokens: numberOf(update.used), contextWindow: numberOf(update.size) });
        if (fieldsOf(update.cost).currency === 'USD')
          this.#cost.reported = numberOf(fieldsOf(update.cost).amount);
        break;
      case 'config_option_update': {
        const model = optionOf(update, 'model')?.current;
        if (model) this.#listener.model(model);
        break;
      }
    }
  }

  reportCommands({ availableCommands }: Fields): void {
    this.#listener.commands?.(
      listOf(availableCommands).map(({ name, description, input }) => {
        const hint = stringOf(fieldsOf(input).hint);
        return { name: String(name), summary: stringOf(description) ?? '', argument: hint && `[${hint}]` };
      }),
    );
  }

  /** The response to a prompt says what the turn used. */
  reportUsage({ usage }: Fields): void {
    const { reported, counted } = this.#cost;
    this.#cost = { counted: reported ?? counted };
    // Agents give 0 for a model whose price they do not know.
    const cost =
      reported !== undefined && counted !== undefined && reported > counted ? reported - counted : undefined;
    if (!usage && !cost) return;
    const count = (used: unknown, kind: string): number => numberOf(fieldsOf(used)[`${kind}Tokens`]) ?? 0;
    // A sum that has shrunk was started afresh.
    const before = count(usage, 'input') >= count(this.#usedBefore, 'input') ? this.#usedBefore : {};
    if (usage && this.#dialect.sumsUsage) this.#usedBefore = fieldsOf(usage);
    const tokens = (kind: string): number => Math.max(count(usage, kind) - count(before, kind), 0);
    const cache = tokens('cachedRead') + tokens('cachedWrite');
    // Some count the cache as part of the input, and some beside it. The total tells which.
    const isBeside = tokens('total') >= tokens('input') + tokens('output') + cache;
    this.#listener.usage({
      inputTokens: tokens('input') + (isBeside ? cache : 0),
      outputTokens: tokens('output'),
      cachedTokens: tokens('cachedRead'),
      cacheWriteTokens: tokens('cachedWrite') || undefined,
      cost,
    });
  }

  /** At the end of a turn, gives the reply that told of its failure, if it failed. */
  failureIn({ usage }: Fields): string | undefined {
    if (usage) this.#showDoubtful();
    const failure = this.#doubtful;
    this.#doubtful = undefined;
    return failure;
  }

  #showDoubtful(): void {
    if (this.#doubtful) this.#listener.delta('text', this.#doubtful);
    this.#doubtful = undefined;
  }

  #chunk(channel: 'text' | 'reasoning', { content, messageId }: Fields): void {
    const text = stringOf(fieldsOf(content).text);
    if (!text) return;
    this.#showDoubtful();
    // Reasoning may have an id of its own, and still belongs with the text that follows it.
    if (this.#messageId !== undefined && messageId !== this.#messageId) this.#listener.messageEnd();
    this.#messageId = channel === 'text' ? messageId : undefined;
    if (channel === 'text' && this.#dialect.failedReply?.test(text)) this.#doubtful = text;
    else this.#listener.delta(channel, text);
  }
}
