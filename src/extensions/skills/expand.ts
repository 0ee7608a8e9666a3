import type { Skill } from './load.ts';
import { tagged } from '../../system/text.ts';

const PLACEHOLDER = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$([1-9])(?!\d|[.,]\d)/g;
const WORD = /"([^"]*)"|'([^']*)'|\S+/g;

/** What the model reads of a skill. With no `argument`, as when it loads one itself, placeholders stay. */
export function expand({ name, body, folder }: Skill, argument?: string): string {
  const located = folder ? body.replaceAll('${CLAUDE_SKILL_DIR}', () => folder) : body;
  const text = argument === undefined ? located : fillIn(located, argument);
  return tagged(folder ? 'skill' : 'command', text, { name, folder });
}

/** In one pass, so that an argument which looks like a placeholder stays as it was typed. */
function fillIn(template: string, argument: string): string {
  if (template.search(PLACEHOLDER) < 0) return argument ? `${template}\n\nArguments: ${argument}` : template;
  const words = [...argument.matchAll(WORD)].map(([word, double, single]) => double ?? single ?? word);
  return template.replace(PLACEHOLDER, (_, index?: string, position?: string) => {
    if (position) return words[Number(position) - 1] ?? '';
    return index ? (words[Number(index)] ?? '') : argument;
  });
}
