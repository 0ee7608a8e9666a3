import { convert, type FormatCallback, type SelectorDefinition } from 'html-to-text';
import { decode, detectEncoding } from '../../system/encoding.ts';
import type { Download } from './download.ts';

/** The converter recurses, and real pages stay far below this. */
const MAX_DEPTH = 300;
const CHARSET = /charset\s*=\s*["']?([\w-]+)/i;
const UNREAD = ['script', 'style', 'template', 'svg', 'nav', 'img', 'title', '[hidden]'];

const SELECTORS: SelectorDefinition[] = [
  ...UNREAD.map((selector) => ({ selector, format: 'skip' })),
  ...[1, 2, 3, 4, 5, 6].map((level) => ({
    selector: `h${level}`,
    format: 'marked',
    options: { prefix: `${'#'.repeat(level)} ` },
  })),
  { selector: 'table', format: 'block' },
  { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
  ...['th', 'td'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
  ...['dt', 'dd'].map((selector) => ({ selector, format: 'block' })),
];

const marked: FormatCallback = (element, walk, builder, { prefix = '' }) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addLiteral(prefix);
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 2 });
};

/** The text of a download, without markup if it is HTML. Nothing if it is binary. */
export function readableText({ url, contentType, bytes }: Download): string | undefined {
  const start = bytes.toString('latin1', 0, 2048);
  const isHtml = contentType ? /html/i.test(contentType) : /^\s*<(!doctype )?html/i.test(start);
  const declared = CHARSET.exec(contentType) ?? (isHtml ? CHARSET.exec(start) : null);
  const text = decodeAs(declared?.[1], bytes);
  return text !== undefined && isHtml ? htmlToText(text, url) : text;
}

function decodeAs(charset: string | undefined, bytes: Buffer): string | undefined {
  const detected = detectEncoding(bytes);
  if (!detected) return undefined;
  try {
    if (charset) return new TextDecoder(charset).decode(bytes);
  } catch {
    // An unknown charset is no better than none.
  }
  return decode(bytes, detected);
}

function htmlToText(html: string, page: URL): string {
  const pathRewrite = (href: string): string =>
    URL.canParse(href, page.href) ? new URL(href, page).href : href;
  const link = { selector: 'a', options: { pathRewrite, hideLinkHrefIfSameAsText: true } };
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: MAX_DEPTH, ellipsis: '…' },
    formatters: { marked },
    selectors: [...SELECTORS, link, { selector: 'a[href^="#"]', format: 'inline' }],
  }).trim();
}
