import type { ModelRequest } from '../protocol/model.ts';
import { type Image, imagesIn, type Item } from '../protocol/transcript.ts';
import type { Complaint, Extra } from './complaint.ts';
import type { ReasoningField } from './providers/chat-stream.ts';

/** A reply any shorter is no use to a coding agent. */
const LEAST_OUTPUT = 1000;

/** What the user would otherwise believe to be in force. */
const WARNINGS: Partial<Record<Extra, string>> = {
  images: 'This model takes no images, so they are left out',
  reasoning_effort: 'The reasoning effort was refused, so the model uses its own',
  temperature: 'The temperature was refused, so the model uses its own',
  top_p: 'top_p was refused, so the model uses its own',
  calls: "This model's template takes no tool calls, so earlier ones are sent as text",
};

/** What a server has asked for, beyond the usual. */
export interface Demands {
  /** Must be on every message of the assistant, if only empty. */
  reasoningField?: ReasoningField;
  /** Stands in on calls that have no signature, such as another model's. */
  callSignature?: string;
  callIdLength?: number;
  maxOutputTokens?: number;
}

/** How the next attempt differs. */
export interface Workaround {
  reason: string;
  /** Present when something is lost by it. */
  warning?: string;
}

type Content = Pick<ModelRequest, 'items' | 'tools'>;
/** Whether the server refuses a tiny request with only this in it, for the same cause. */
type TrialRequest = (content: Content) => Promise<boolean>;

interface SentImage {
  image: Image;
  title: string;
}

/** What one server has refused or asked for. Otherwise one picture or signature would fail every later request. */
export class Workarounds {
  readonly refused = new Set<Extra>();
  readonly demands: Demands = {};
  /** A signature lapses when the key or anything before it changes, but those made afterwards are good. */
  readonly staleReplays = new Set<string>();
  /** By their data. */
  readonly refusedImages = new Set<string>();
  readonly refusedTools = new Set<string>();

  /** Changes later requests as the complaint asks. Returns nothing if that would change nothing. */
  async answer(complaint: Complaint, request: Content, probe: TrialRequest): Promise<Workaround | undefined> {
    switch (complaint.about) {
      case 'extra':
        return this.#dropExtra(complaint.extra, request.items);
      case 'missing reasoning':
        if (this.demands.reasoningField) return undefined;
        this.demands.reasoningField = complaint.field;
        return { reason: 'the server wants its reasoning back' };
      case 'unsigned calls':
        if (this.demands.callSignature) return undefined;
        // Google documents this value for the purpose.
        this.demands.callSignature = 'skip_thought_signature_validator';
        return { reason: 'the server wants a signature on each call' };
      case 'call ids':
        if (this.demands.callIdLength) return undefined;
        this.demands.callIdLength = complaint.length;
        return { reason: 'the server wants its own form of call id' };
      case 'output limit':
        return this.#lowerLimit(complaint.limit);
      case 'signed reasoning':
        return this.#dropReplays(request.items, complaint.fromStep) ?? this.#dropReplays(request.items, 0);
      case 'an image':
        return this.#dropImages(request.items, probe);
      case 'a tool':
        return this.#dropTools(complaint, request.tools, probe);
    }
  }

  #dropExtra(extra: Extra, items: readonly Item[]): Workaround | undefined {
    if (this.refused.has(extra))
      return extra === 'repeated roles' ? this.#dropExtra('calls', items) : undefined;
    if (extra === 'images' && this.#picturesIn(items).length === 0) return undefined;
    this.refused.add(extra);
    return { reason: `the server takes no ${extra}`, warning: WARNINGS[extra] };
  }

  #lowerLimit(limit: number): Workaround | undefined {
    if (limit < LEAST_OUTPUT || limit >= (this.demands.maxOutputTokens ?? Infinity)) return undefined;
    const isFirst = this.demands.maxOutputTokens === undefined;
    this.demands.maxOutputTokens = limit;
    const warning = `Replies are limited to ${limit} tokens. Set max_output_tokens to choose a limit yourself`;
    return { reason: 'the server wants a lower output limit', warning: isFirst ? warning : undefined };
  }

  #dropReplays(items: readonly Item[], fromStep: number): Workaround | undefined {
    const steps = items.filter((item) => item.type === 'assistant').slice(fromStep);
    const sent = steps.filter(({ id, replay }) => replay && !this.staleReplays.has(id));
    for (const { id } of sent) this.staleReplays.add(id);
    return sent.length > 0 ? { reason: 'earlier reasoning was refused' } : undefined;
  }

  async #dropImages(items: readonly Item[], probe: TrialRequest): Promise<Workaround | undefined> {
    const pictures = this.#picturesIn(items);
    const faulty = await findRefused(pictures, (some) => probe({ items: conversationWith(some), tools: [] }));
    // With none at fault there are too many, and the oldest matter least.
    const dropped = faulty.length > 0 ? faulty : pictures.slice(0, Math.ceil(pictures.length / 2));
    for (const { image } of dropped) this.refusedImages.add(image.base64);
    return leavingOut(
      'image',
      dropped.map(({ title }) => title),
    );
  }

  async #dropTools(
    { index, words }: Extract<Complaint, { about: 'a tool' }>,
    offered: Content['tools'],
    probe: TrialRequest,
  ): Promise<Workaround | undefined> {
    const tools = offered.filter(({ name }) => !this.refusedTools.has(name));
    const suspects = tools.filter(({ name }) => isMcpTool(name));
    const quoted = words.split(/['"`]/);
    const named =
      suspects.find(({ name }) => quoted.includes(name)) ??
      suspects.find((tool) => tool === tools[index ?? -1]);
    const faulty = named
      ? [named]
      : await findRefused(suspects, (some) => probe({ items: conversationWith([]), tools: some }));
    for (const { name } of faulty) this.refusedTools.add(name);
    return leavingOut(
      'tool',
      faulty.map(({ name }) => name),
    );
  }

  #picturesIn(items: readonly Item[]): SentImage[] {
    return items
      .flatMap((item) =>
        imagesIn(item).map((image) => ({
          image,
          title: item.type === 'tool' ? item.title || item.name : (image.label ?? 'in your message'),
        })),
      )
      .filter(({ image }) => !this.refusedImages.has(image.base64));
  }
}

/** Only these are suspected, since baton's own schemas are plain enough for any server. */
function isMcpTool(tool: string): boolean {
  return tool.startsWith('mcp__');
}

/** Servers seldom say which one they mean, so each half is tried by itself. */
async function findRefused<Suspect>(
  suspects: Suspect[],
  isRefused: (some: Suspect[]) => Promise<boolean>,
): Promise<Suspect[]> {
  if (suspects.length === 0 || !(await isRefused(suspects))) return [];
  if (suspects.length === 1) return suspects;
  const middle = Math.ceil(suspects.length / 2);
  return [
    ...(await findRefused(suspects.slice(0, middle), isRefused)),
    ...(await findRefused(suspects.slice(middle), isRefused)),
  ];
}

/** The shortest conversation that holds these pictures. */
function conversationWith(pictures: SentImage[]): Item[] {
  const stamp = { id: 'probe', at: 0 };
  const ask: Item = { type: 'user', ...stamp, text: 'Reply with OK.' };
  if (pictures.length === 0) return [ask];
  const call = { id: 'probe0001', name: 'read', title: '' };
  const images = pictures.map(({ image }) => image);
  return [
    ask,
    { type: 'assistant', ...stamp, text: '', calls: [{ ...call, args: {} }] },
    { type: 'tool', ...call, ...stamp, callId: call.id, status: 'ok', output: '', images },
  ];
}

function leavingOut(kind: string, names: string[]): Workaround | undefined {
  if (names.length === 0) return undefined;
  const what = names.length > 1 ? `${kind}s` : kind;
  return {
    reason: `${what} refused`,
    warning: `Left out the ${what} ${names.join(', ')}, which the server refused`,
  };
}
