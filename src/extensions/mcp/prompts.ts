import { GetPromptResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import { oneLine, tagged } from '../../system/text.ts';
import type { SlashInfo } from '../../protocol/event.ts';
import type { SessionHost, TurnContext } from '../../protocol/feature.ts';
import { listOf } from './listing.ts';
import { toolName } from './names.ts';
import { textOf } from './result.ts';
import type { McpServer } from './server.ts';

const MAX_PROMPTS = 1000;
const MAX_TEXT = 200_000;
/** A word or a quoted phrase, perhaps after `name=`. */
const WORD = /(?:([\w.-]+)=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+))/g;

const listedSchema = z.object({
  name: z.string().min(1),
  title: z.string().nullish(),
  description: z.string().nullish(),
  arguments: z
    .array(z.object({ name: z.string(), description: z.string().nullish(), required: z.boolean().nullish() }))
    .nullish(),
});
type Listed = z.infer<typeof listedSchema>;

/** A server's prompt, as a slash command. */
export interface RemotePrompt extends SlashInfo {
  /** Asks the user for any required argument that `typed` lacks. Rejects with a `UserError`. */
  expand(typed: string, signal: AbortSignal): Promise<TurnContext>;
}

export async function remotePrompts(server: McpServer, host: SessionHost): Promise<RemotePrompt[]> {
  const list = { method: 'prompts/list', key: 'prompts', entry: listedSchema, limit: MAX_PROMPTS };
  const { entries } = await listOf(server, list);
  return [...new Map(entries.map((each) => [each.name, each])).values()].map((each) =>
    remotePrompt(server, host, each),
  );
}

function remotePrompt(server: McpServer, host: SessionHost, listed: Listed): RemotePrompt {
  const name = toolName(server.entry.name, listed.name);
  const wanted = listed.arguments ?? [];
  const argument = oneLine(
    wanted.map((each) => (each.required ? `<${each.name}>` : `[${each.name}]`)).join(' '),
  );

  async function expand(typed: string, signal: AbortSignal): Promise<TurnContext> {
    const given = argumentsIn(
      typed,
      wanted.map((each) => each.name),
    );
    for (const missing of wanted.filter((each) => each.required && !given.has(each.name))) {
      const label = oneLine(missing.name);
      const choices = [{ id: 'text', label, input: {} }];
      const body = oneLine(missing.description ?? '', 500) || undefined;
      const answer = await host.ask(
        { kind: 'choice', title: `/${name} needs ${label}`, body, choices },
        signal,
      );
      if (answer.type !== 'choice' || !answer.text)
        throw new UserError(`It needs ${label}: /${name} ${argument}`);
      given.set(missing.name, answer.text);
    }
    const request = {
      method: 'prompts/get',
      params: { name: listed.name, arguments: Object.fromEntries(given) },
    };
    const { messages } = await server.request(request, GetPromptResultSchema, { signal });
    const text = messages
      .map(({ role, content }) => (role === 'user' ? textOf(content) : tagged('assistant', textOf(content))))
      .join('\n\n');
    if (!text.trim()) throw new UserError('The prompt is empty.');
    if (text.length > MAX_TEXT)
      throw new UserError(`The prompt is over the limit of ${MAX_TEXT} characters.`);
    return {
      title: `Prompt ${oneLine(listed.name)} from the MCP server ${server.entry.name}`,
      text: `The user's /${name} stands for this prompt. Follow it now.\n${tagged('prompt', text)}`,
    };
  }

  return {
    name,
    summary: oneLine(listed.description || listed.title || listed.name),
    argument: argument || undefined,
    expand,
  };
}

/** `name=value` sets that argument. Other words fill the rest in order, and the last takes all that are left. */
export function argumentsIn(typed: string, names: string[]): Map<string, string> {
  const words = Array.from(
    typed.matchAll(WORD),
    ({ 0: raw, 1: key, 2: double, 3: single, 4: bare, index }) => {
      const name = names.find((each) => each === key);
      const value = key && !name ? raw : (double ?? single ?? bare ?? '');
      // With the space after it, so that pasted lines keep their shape.
      return { name, value, spaced: raw + /^\s*/.exec(typed.slice(index + raw.length))?.[0] };
    },
  );
  const given = new Map(words.flatMap(({ name, value }) => (name ? [[name, value] as const] : [])));
  const loose = words.filter(({ name }) => !name);
  const open = names.filter((name) => !given.has(name));
  for (const [at, name] of open.entries()) {
    const [first, ...rest] = loose.slice(at, at === open.length - 1 ? undefined : at + 1);
    if (!first) break;
    given.set(
      name,
      rest.length > 0
        ? [first, ...rest]
            .map(({ spaced }) => spaced)
            .join('')
            .trimEnd()
        : first.value,
    );
  }
  return given;
}
