import { z } from 'zod';
import type { WebSearch } from '../../config/web-search.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Feature } from '../../protocol/feature.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { parseFields, stringOf } from '../../system/fields.ts';
import { clip, oneLine, plural, tagged } from '../../system/text.ts';
import { defineTool, type Outcome } from '../define-tool.ts';
import { titled } from '../title.ts';
import type { Findings, Search } from './search-engines.ts';

/** A provider's model reads the pages before it answers. */
const TIMEOUT_MS = 90_000;
const MAX_RESULTS = 10;
const MAX_ANSWER = 6000;
/** The most that Brave takes. */
const MAX_QUERY = 400;

export interface WebSearchOptions {
  env: NodeJS.ProcessEnv;
  settings(): WebSearch | undefined;
  endpoint(): Endpoint | undefined;
}

export function webSearchFeature({ env, settings, endpoint }: WebSearchOptions): Feature {
  const tool = defineTool({
    name: 'web_search',
    description: 'Search the web. Gives titles, URLs and snippets; web_fetch reads a page.',
    schema: z.object({ query: z.string().trim().min(1).max(MAX_QUERY) }),
    effect: 'read',
    async run({ query }, { signal }): Promise<Outcome & { summary: string }> {
      const configured = settings();
      if (!configured) throw new UserError('web_search is no longer in the settings.');
      const { searchFor } = await import('./search-engines.ts');
      return show(await sendSearch(searchFor(query, configured, endpoint()), env, signal));
    },
    title: ({ query }, result) => titled(query, result?.summary),
  });
  return { tools: () => (settings() ? [tool] : []) };
}

async function sendSearch(
  { url, request, read, remedies = {} }: Search,
  env: NodeJS.ProcessEnv,
  interrupt: AbortSignal,
): Promise<Findings> {
  const [{ send }, { readStart }] = await Promise.all([
    import('../../system/http.ts'),
    import('./download.ts'),
  ]);
  const signal = AbortSignal.any([interrupt, AbortSignal.timeout(TIMEOUT_MS)]);
  const { status, text } = await send(url, { ...request, compressed: true, signal }, env)
    .then(async (response) => ({ ...response, text: (await readStart(response.body)).bytes.toString() }))
    .catch((error: unknown) => {
      if (interrupt.aborted) throw new UserError('Interrupted by the user.');
      const reason = signal.aborted ? `it took over ${TIMEOUT_MS / 1000}s` : messageOf(error);
      throw new UserError(`Could not search at ${url.host}: ${reason}. Check web_search in the settings.`);
    });
  const body = parseFields(text);
  if (status < 300 && body) return read(body);
  const problem = status < 300 ? 'something other than search results' : `HTTP ${status}`;
  const remedy =
    remedies[status] ?? (status === 429 ? 'Try again later.' : 'Check web_search in the settings.');
  const said = body ? `\n${tagged('web_results', oneLine(text, 500))}` : '';
  throw new UserError(`${url.host} answered with ${problem}. ${remedy}${said}`);
}

function show({ answer, results }: Findings): Outcome & { summary: string } {
  const pages = new Map(
    results.flatMap((result) => (typeof result.url === 'string' ? [[result.url, result]] : [])),
  );
  const entries = [...pages].slice(0, MAX_RESULTS).map(([url, { title, snippet }], at) => {
    const lines = [`${at + 1}. ${oneLine(stringOf(title) ?? '', 200)}`, oneLine(url, 2000)];
    return [...lines, oneLine(stringOf(snippet) ?? '', 500)].filter(Boolean).join('\n');
  });
  const text = [answer && clip(answer.trim(), MAX_ANSWER), ...entries].filter(Boolean).join('\n\n');
  const summary = plural(entries.length, 'result');
  return { output: text ? tagged('web_results', text) : 'Nothing was found. Try other words.', summary };
}
