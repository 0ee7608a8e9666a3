import type { MarkedToken, Token, Tokens } from 'marked';
import { inert } from '../../system/text.ts';
import { theme } from '../theme.ts';
import { hyperlink } from './hyperlink.ts';

const ENTITIES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&#39;': "'",
  '&#x27;': "'",
  '&nbsp;': '\u00a0',
};

/** Styled text, not yet wrapped. */
export function renderInline(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(renderSpan).join('');
}

function renderSpan(token: MarkedToken): string {
  switch (token.type) {
    case 'text':
      return token.tokens ? renderInline(token.tokens) : decode(token.text);
    case 'escape':
      return token.text;
    case 'strong':
      return theme.bold(renderInline(token.tokens));
    case 'em':
      return theme.italic(renderInline(token.tokens));
    case 'del':
      // A single tilde is far more often "about" or a home folder.
      return token.raw.startsWith('~~')
        ? theme.strikethrough(renderInline(token.tokens))
        : `~${renderInline(token.tokens)}~`;
    case 'codespan':
      return theme.accent(token.text);
    case 'link':
    case 'image':
      return isCode(token) ? inert(token.raw) : renderLink(token);
    case 'br':
      return '\n';
    case 'checkbox':
      return '';
    default:
      return token.raw;
  }
}

/** `handlers[name](event)` and `vector<std::string>` have the form of links, but lead nowhere. */
function isCode({ raw, href }: Tokens.Link | Tokens.Image): boolean {
  return raw.startsWith('<') ? !/:\/\/|@/.test(href) : !/[./:#]/.test(href);
}

/** The address is always shown, and only it can be clicked, so a label cannot disguise where a link goes. */
function renderLink({ href, text, tokens }: Tokens.Link | Tokens.Image): string {
  const address = inert(href);
  const shown = (target: string): string => theme.underline(hyperlink(target, address));
  if (text === '') return shown(address);
  const isOwnLabel = [text, `mailto:${text}`, `http://${text}`].includes(href);
  return isOwnLabel ? shown(inert(text)) : `${renderInline(tokens)} (${shown(address)})`;
}

/** The lexer decodes numeric references, which can spell a control character. */
function decode(text: string): string {
  return decodeEntities(inert(text));
}

export function decodeEntities(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}
