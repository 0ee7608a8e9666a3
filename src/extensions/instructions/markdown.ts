import { parseFrontMatter } from '../front-matter.ts';

const FENCE = /^[ \t]*(`{3,}|~{3,}).*\n[^]*?(?:^[ \t]*\1[`~]*[ \t]*$|(?![^]))/gm;
const CODE_SPAN = /(?<!`)(`+)(?!`)(?:.|\n(?!\n))*?(?<!`)\1(?!`)/g;
const COMMENT = /<!--[^]*?-->/g;
const IMPORT = /(?<=^|[\s*])@((?:\\ |[^\s*#])+)/g;

/** The paths after each `@` outside code and comments, as written. Most name no file, such as `@types/node`. */
export function importsIn(text: string): string[] {
  const prose = text.replace(FENCE, '').replace(CODE_SPAN, '``').replace(COMMENT, '');
  const written = [...prose.matchAll(IMPORT)].map(([, path = '']) =>
    path.replaceAll('\\ ', ' ').replace(/[.,;:!?)]+$/, ''),
  );
  return [...new Set(written)].filter(Boolean);
}

/** A rule's text, and the globs that it is for. With none, it is for all work. */
export async function parseRuleFile(source: string): Promise<{ text: string; globs: string[] }> {
  // A rule that applies too widely is better than one that is lost.
  const { fields, body } = await parseFrontMatter(source).catch(() => ({ fields: undefined, body: source }));
  const globs = [fields?.paths]
    .flat()
    .flatMap((entry) => (typeof entry === 'string' ? entry.split(/\n|,(?![^{]*\})/) : []))
    .map((glob) =>
      glob
        .trim()
        .replace(/^- +|^\[(?=["'*])|(?<=["'])\]$/g, '')
        .replace(/^["']|["']$/g, ''),
    )
    .filter(Boolean);
  return { text: body, globs: globs.includes('**') ? [] : globs };
}
