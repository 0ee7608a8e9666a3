import type { ItemOf } from '../../protocol/transcript.ts';

/** Editors draw all text as Markdown. In a fence that nothing inside can close, it stays as it is. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

/** What baton itself says, set apart from the model's words. */
export function aside(text: string, format?: ItemOf<'info'>['format']): string {
  if (format === 'markdown') return text;
  if (format === 'diff' || text.includes('\n')) return fenced(text, format);
  return `> ${text.replace(/`[^`]+`|([\\`*<[])/g, (code, special?: string) => (special ? `\\${special}` : code))}`;
}
