import type { WebSearch } from '../../config/web-search.ts';
import { urlOf } from '../../model/address.ts';
import { headersFor } from '../../model/headers.ts';
import type { Endpoint, ProviderName } from '../../protocol/endpoint.ts';
import { UserError } from '../../system/errors.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import type { HttpRequest } from '../../system/http.ts';

const BRAVE_URL = 'https://api.search.brave.com/res/v1/web/search';
const NO_SEARCH =
  "The model's server did not search the web. It may have no search tool: set web_search to a SearXNG or Brave endpoint.";

export interface Findings {
  /** A provider's model also says what it made of the pages. */
  answer?: string;
  results: { title?: unknown; url?: unknown; snippet?: unknown }[];
}

/** One search: what to send, and how to read what comes back. */
export interface Search {
  url: URL;
  request: Pick<HttpRequest, 'headers' | 'body'>;
  read(body: Fields): Findings;
  /** The likely remedy for each HTTP status. */
  remedies?: Record<number, string>;
}

export function searchFor(query: string, settings: WebSearch, endpoint: Endpoint | undefined): Search {
  if (settings.engine === 'searxng') return searxng(query, settings.url ?? '');
  if (settings.engine === 'brave') return brave(query, settings);
  if (!endpoint) throw new UserError('No model is set, so there is no provider to search with.');
  const { route, body, read } = PROVIDERS[endpoint.provider];
  const prompt = `Search the web for the following, and sum up what you find.\n\n${query}`;
  return {
    url: new URL(urlOf(endpoint, route)),
    request: {
      headers: { 'content-type': 'application/json', ...headersFor(endpoint) },
      body: JSON.stringify({ model: endpoint.model, ...body(prompt) }),
    },
    read,
    remedies: { 400: 'This model may have no search tool.' },
  };
}

function searxng(query: string, base: string): Search {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/search)?\/*$/, '/search');
  url.searchParams.set('q', query);
  url.searchParams.set('format', 'json');
  return {
    url,
    request: { headers: { accept: 'application/json' } },
    read({ results, unresponsive_engines: failed }) {
      const found = listOf(results).map(({ title, url: page, content }) => ({
        title,
        url: page,
        snippet: content,
      }));
      if (found.length === 0 && Array.isArray(failed) && failed.length > 0)
        throw new UserError(`SearXNG found nothing, and these engines failed: ${failed.join('; ')}`);
      return { results: found };
    },
    remedies: { 403: 'Add json to search.formats in the settings.yml of SearXNG.' },
  };
}

function brave(query: string, { url: given = BRAVE_URL, apiKey }: WebSearch): Search {
  if (!apiKey) throw new UserError('Brave needs a key. Set BRAVE_API_KEY, or api_key under web_search.');
  const url = new URL(given);
  if (url.pathname === '/') url.pathname = new URL(BRAVE_URL).pathname;
  url.searchParams.set('q', query);
  url.searchParams.set('text_decorations', 'false');
  const badKey = 'Check the key.';
  return {
    url,
    request: { headers: { accept: 'application/json', 'x-subscription-token': apiKey } },
    read: ({ web }) => ({
      results: listOf(fieldsOf(web).results).map(({ title, url: page, description }) => ({
        title,
        url: page,
        snippet: description,
      })),
    }),
    remedies: { 401: badKey, 403: badKey, 422: badKey },
  };
}

interface ProviderSearch {
  route: string;
  body(prompt: string): Fields;
  /** Throws unless a search was made: an answer from the model's memory must not pass for one. */
  read(body: Fields): Findings;
}

/** A request of its own, so that the conversation's requests stay the same for every provider. */
const PROVIDERS: Record<ProviderName, ProviderSearch> = {
  anthropic: {
    route: '/messages',
    body: (content) => ({
      max_tokens: 2048,
      messages: [{ role: 'user', content }],
      tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 3 }],
    }),
    read(body) {
      const blocks = listOf(body.content);
      const searches = blocks.filter(({ type }) => type === 'web_search_tool_result');
      const results = searches.flatMap(({ content }) => listOf(content));
      const failure = stringOf(fieldsOf(searches[0]?.content).error_code);
      if (searches.length === 0) throw new UserError(NO_SEARCH);
      if (failure && results.length === 0) throw new UserError(`The provider's search failed: ${failure}.`);
      return { answer: textOf(blocks), results };
    },
  },
  openai: {
    route: '/responses',
    body: (input) => ({ input, store: false, tools: [{ type: 'web_search' }], tool_choice: 'required' }),
    read(body) {
      const output = listOf(body.output);
      if (!output.some(({ type }) => type === 'web_search_call')) throw new UserError(NO_SEARCH);
      const parts = output.flatMap(({ type, content }) => (type === 'message' ? listOf(content) : []));
      return { answer: textOf(parts), results: parts.flatMap(({ annotations }) => listOf(annotations)) };
    },
  },
  // As OpenRouter takes it.
  'openai-compatible': {
    route: '/chat/completions',
    body: (content) => ({ messages: [{ role: 'user', content }], plugins: [{ id: 'web' }] }),
    read(body) {
      const { content, annotations } = fieldsOf(listOf(body.choices)[0]?.message);
      const cited = listOf(annotations).map((each) => fieldsOf(each.url_citation));
      if (cited.length === 0) throw new UserError(NO_SEARCH);
      return {
        answer: stringOf(content),
        results: cited.map((each) => ({ ...each, snippet: each.content })),
      };
    },
  },
};

function textOf(blocks: Fields[]): string {
  return blocks.map(({ text }) => stringOf(text) ?? '').join('');
}
