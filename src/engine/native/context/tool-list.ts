import { createHash } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../../../system/errors.ts';
import type { Feature, Slot } from '../../../protocol/feature.ts';
import { clip, plural } from '../../../system/text.ts';
import type { Tool } from '../../../protocol/tool.ts';
import { defineTool } from '../../../tools/define-tool.ts';
import type { SessionParts } from '../../../session/engine.ts';
import { withinWindow } from './tool-search.ts';

/** From this window up, a cached prefix is worth more than the room that idle tools take. */
const FIXED_FROM = 64_000;
/** Late tools that take more characters than this to describe join the list instead. */
const MAX_ANNOUNCEMENT = 100_000;

const definitionSchema = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
});
type Definition = z.infer<typeof definitionSchema>;

const fixedSchema = z.object({
  /** The hash of the `Prefix` that the list was fixed for. */
  prefix: z.string(),
  listed: z.array(definitionSchema),
  /** Whether `call_tool` follows them. */
  forwards: z.boolean(),
  /** The hash of what the model was last told of each tool, by name. */
  told: z.record(z.string(), z.string()),
});
type FixedList = z.infer<typeof fixedSchema>;

export interface ToolSources {
  features: readonly Feature[];
  /** A tool that fails this is neither shown to the model nor run. */
  offers?(tool: Tool): boolean;
}

/** How the conversation begins. When that changes the cache is lost anyway, so the list is made again. */
export interface Prefix {
  window: number;
  system: string;
  summaryId: string | undefined;
}

const callTool = defineTool({
  name: 'call_tool',
  description: 'Call a tool that a notice or a search gave you, and that is not in this list.',
  schema: z.object({ name: z.string(), arguments: z.looseObject({}).optional() }),
  effect: 'internal',
  // A call that names a tool is planned as a call of that tool, and never gets here.
  async run({ name }) {
    throw new UserError(`There is no tool named "${name}" here. Copy its name exactly.`);
  },
  title: ({ name }) => name,
});

/**
 * The tools of a request. A small window gets those that can apply now. A large one gets the same list every time,
 * because a change misses the whole cache and invalidates signed reasoning.
 */
export class ToolList {
  readonly #parts: SessionParts;
  readonly #sources: ToolSources;
  readonly #stored: Slot<FixedList>;

  constructor(parts: SessionParts, sources: ToolSources) {
    this.#parts = parts;
    this.#sources = sources;
    this.#stored = parts.host.slot('tool-list', fixedSchema);
  }

  list(prefix: Prefix): Tool[] {
    const isFixed = prefix.window >= FIXED_FROM;
    const all = isFixed ? this.#all() : this.#applicable();
    const { shown, searches } = withinWindow(all, prefix.window);
    const live = new Map([...all, ...shown].map((tool) => [tool.name, tool]));
    const forwarder = { ...callTool, forwardsTo: [...live.values()] };
    if (!isFixed) return searches ? [...shown, forwarder] : shown;
    const { listed, forwards } = this.#fixedFor(prefix) ?? this.#newList(prefix, shown);
    const tools = listed.map((each) => ({ ...(live.get(each.name) ?? unavailable(each.name)), ...each }));
    return forwards ? [...tools, forwarder] : tools;
  }

  /** Fixes the list before a request. From then on, a tool that is new or changed is announced in a notice. */
  fix(prefix: Prefix): void {
    if (prefix.window < FIXED_FROM) return;
    const { shown } = withinWindow(this.#all(), prefix.window);
    const fixed = this.#fixedFor(prefix);
    if (!fixed) return this.#stored.set(this.#newList(prefix, shown));

    const late = shown.map(definitionOf).filter((each) => fixed.told[each.name] !== hashOf(each));
    if (late.length === 0) return;
    const text = late.map((each) => JSON.stringify(each)).join('\n');
    if (!fixed.forwards || text.length > MAX_ANNOUNCEMENT)
      return this.#stored.set(this.#newList(prefix, shown));
    this.#parts.host.atomically(() => {
      this.#stored.set({ ...fixed, told: { ...fixed.told, ...hashesOf(late) } });
      this.#parts.transcript.append({
        type: 'notice',
        kind: 'notice',
        title: clip(`${plural(late.length, 'new tool')}: ${late.map(({ name }) => name).join(', ')}`, 160),
        text: `These tools are new or have changed. Call them through ${callTool.name}.\n${text}`,
      });
    });
  }

  #fixedFor(prefix: Prefix): FixedList | undefined {
    const fixed = this.#stored.get();
    return fixed?.prefix === this.#hashOfPrefix(prefix) ? fixed : undefined;
  }

  #newList(prefix: Prefix, shown: Tool[]): FixedList {
    const listed = shown.map(definitionOf);
    const forwards = this.#sources.features.some((feature) => feature.mayAddTools?.());
    return { prefix: this.#hashOfPrefix(prefix), listed, forwards, told: hashesOf(listed) };
  }

  #hashOfPrefix({ system, summaryId }: Prefix): string {
    return hashOf([this.#parts.host.info.model, system, summaryId]);
  }

  #applicable(): Tool[] {
    const tools = this.#offered((feature) => feature.tools?.());
    return this.#parts.host.info.approval === 'plan'
      ? tools.filter(({ effect }) => effect !== 'write')
      : tools;
  }

  #all(): Tool[] {
    return this.#offered((feature) => feature.allTools?.() ?? feature.tools?.());
  }

  #offered(toolsOf: (feature: Feature) => Tool[] | undefined): Tool[] {
    const { features, offers = () => true } = this.#sources;
    return features.flatMap((feature) => toolsOf(feature) ?? []).filter(offers);
  }
}

/** Keeps the place of a tool that has gone. */
function unavailable(name: string): Tool {
  return defineTool({
    name,
    description: '',
    schema: z.looseObject({}),
    effect: 'internal',
    async run() {
      throw new UserError(
        `${name} is not available now: its server is not connected, or no longer has it. ` +
          'Do without it, or ask the user to check /mcp.',
      );
    },
    title: () => 'not available',
  });
}

function definitionOf({ name, description, inputSchema }: Tool): Definition {
  return { name, description, inputSchema };
}

function hashesOf(definitions: Definition[]): FixedList['told'] {
  return Object.fromEntries(definitions.map((each) => [each.name, hashOf(each)]));
}

function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);
}
