import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { Feature } from '../../protocol/feature.ts';
import { tagged } from '../../system/text.ts';
import { defineTool, type Outcome } from '../define-tool.ts';
import { formatSize } from '../files/disk.ts';
import { titled } from '../title.ts';
import type { Download } from './download.ts';

const TIMEOUT_MS = 30_000;
const PAGE_LENGTH = 20_000;
const ERROR_LENGTH = 1000;

const schema = z.object({
  url: z
    .string()
    .max(4096)
    .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), 'must be a full http or https URL'),
  offset: z.int().min(0).optional(),
});

interface Fetched extends Outcome {
  summary: string;
}

export function webFeature(env: NodeJS.ProcessEnv, timeoutMs = TIMEOUT_MS): Feature {
  const tool = defineTool({
    name: 'web_fetch',
    description: 'Get a URL as text. Long pages come in parts. It cannot search, log in or run scripts.',
    schema,
    effect: 'read',
    access: ({ url }) => ({ host: new URL(url).host }),
    async run({ url, offset = 0 }, { signal }): Promise<Fetched> {
      const { download } = await import('./download.ts');
      const result = await download(new URL(url), { env, timeoutMs }, signal);
      if ('movedTo' in result) return showRedirect(result.movedTo);
      const { readableText } = await import('./readable.ts');
      const text = readableText(result);
      return result.status >= 300 ? showFailure(result, text) : showPart(result, text, offset);
    },
    title({ url }, result) {
      // Rebuilt from its parts, so that a user name cannot pose as the host.
      const { origin, pathname, search } = new URL(url);
      return titled(origin + pathname + search, result?.summary);
    },
  });
  return { tools: () => [tool] };
}

function showRedirect({ href, host }: URL): Fetched {
  return {
    output: `That redirects to ${href}, which was not fetched. To follow it, call web_fetch with that URL.`,
    summary: `redirects to ${host}`,
  };
}

function showFailure({ url, status }: Download, text: string | undefined): Fetched {
  const body = text ? `\n${tagged('web_page', text.slice(0, ERROR_LENGTH), { url: url.href })}` : '';
  return { status: 'error', output: `The server answered HTTP ${status}.${body}`, summary: `HTTP ${status}` };
}

function showPart({ url, bytes, cut }: Download, text: string | undefined, offset: number): Fetched {
  if (text === undefined) throw new UserError('That is a binary file. To use it, download it with bash.');
  if (text.trim() === '') return { output: 'The page has no text. It may need scripts.', summary: 'empty' };
  if (offset >= text.length) {
    throw new UserError(`The page has only ${text.length} characters. Use a smaller offset.`);
  }
  const end = offset + PAGE_LENGTH;
  const size = formatSize(bytes.length);
  const lines = [
    tagged('web_page', text.slice(offset, end), { url: url.href }),
    end < text.length && `[${text.length - end} more characters: read on with offset ${end}.]`,
    cut && `[Only the first ${size} was downloaded.]`,
  ];
  return { output: lines.filter(Boolean).join('\n'), summary: cut ? `first ${size}` : size };
}
