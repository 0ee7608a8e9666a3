import { messageOf } from '../system/errors.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import { mentionedPaths } from '../system/mention-syntax.ts';
import { oneLine, tagged } from '../system/text.ts';
import type { Tool, ToolResult } from '../protocol/tool.ts';
import { statFileOrFolder, locate } from '../system/locate.ts';
import type { Gate } from '../permissions/gate.ts';
import { standaloneToolContext } from '../tools/standalone-context.ts';

/** A pasted log can hold thousands of words that start with `@`. */
const MAX_CANDIDATES = 200;
const MAX_FILES = 10;
/** No further file is read once this many characters are attached. */
const BUDGET = 50_000;

interface MentionOptions {
  gate: Gate;
  read: Tool;
  home: string;
  /** What the message stands for, if it is a custom command. */
  expansion?(): string;
  /** Reads what `@server:uri` names. */
  resourceCall?(mention: string, signal: AbortSignal): Promise<ReadCall | undefined>;
}

interface ReadCall {
  tool: Tool;
  args: Record<string, string>;
}

/** Gives the model the files that a message names as `@path`, just as if it had called `read` on them. Resources too. */
export function mentionsFeature(
  host: SessionHost,
  { expansion, gate, read, home, resourceCall }: MentionOptions,
): Feature {
  const { workspace } = host.info;

  async function filesIn(prompt: string): Promise<string[]> {
    const places = mentionedPaths(prompt)
      .slice(0, MAX_CANDIDATES)
      .map((path) => locate(path, workspace, home));
    const found = await Promise.all(places.map((place) => statFileOrFolder(place).catch(() => undefined)));
    return [...new Set(places.filter((_, at) => found[at]?.isFile()).map(({ shown }) => shown))];
  }

  async function callsFor(prompt: string, signal: AbortSignal): Promise<Map<string, ReadCall>> {
    const calls = new Map<string, ReadCall>();
    for (const path of await filesIn(`${prompt}\n${expansion?.() ?? ''}`))
      calls.set(path, { tool: read, args: { path } });
    for (const mention of mentionedPaths(prompt).slice(0, MAX_CANDIDATES)) {
      const call = mention.includes(':') && (await resourceCall?.(mention, signal));
      if (call) calls.set(mention, call);
    }
    return calls;
  }

  async function readFile(path: string, { tool, args }: ReadCall, signal: AbortSignal): Promise<ToolResult> {
    const call = tool.prepare(args, workspace);
    // The user chose what to read, so it is judged as a read whatever the tool.
    const prepared = { ...call, access: { ...call.access, effect: 'read' as const } };
    const verdict = await gate.review({ tool: { name: tool.name }, prepared, call: { args } }, signal);
    if (!verdict.allowed) return { status: 'error', title: path, output: verdict.reason };
    return prepared.run({
      ...verdict.constraints,
      ...standaloneToolContext(workspace, signal),
    });
  }

  const skip = (path: string, reason: string): void =>
    host.tell(`${oneLine(path)} was not attached. ${reason}`, { level: 'warning' });

  return {
    async beforeTurn(prompt, signal) {
      const attached: string[] = [];
      let text = '';
      for (const [path, call] of await callsFor(prompt, signal)) {
        if (attached.length === MAX_FILES || text.length >= BUDGET) {
          skip(path, 'The message is full, so the model must read it and any later files itself.');
          break;
        }
        const result = await readFile(path, call, signal).catch((error: unknown) => {
          signal.throwIfAborted();
          skip(path, messageOf(error));
        });
        if (!result) continue;
        if (result.status === 'error') skip(path, result.output);
        else if (result.images)
          skip(path, `It is an image, which the model can open with ${call.tool.name}.`);
        else {
          attached.push(path);
          text += `\n${tagged('file', result.output, { path })}`;
        }
      }
      if (attached.length === 0) return undefined;
      return { title: `Attached ${attached.join(', ')}`, text: `The files that the user mentioned:${text}` };
    },
  };
}
