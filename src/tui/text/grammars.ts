import { hasColours } from '../theme.ts';

type GrammarSource = [names: [string, ...string[]], load: () => Promise<{ default: unknown }>];

/** Spelled out, so that the bundler gives each a chunk of its own. */
const SOURCES: GrammarSource[] = [
  [['bash', 'sh', 'shell', 'zsh'], () => import('highlight.js/lib/languages/bash')],
  [['c', 'h'], () => import('highlight.js/lib/languages/c')],
  [['cpp', 'c++', 'cc', 'hpp'], () => import('highlight.js/lib/languages/cpp')],
  [['csharp', 'cs', 'c#'], () => import('highlight.js/lib/languages/csharp')],
  [['css'], () => import('highlight.js/lib/languages/css')],
  [['dart'], () => import('highlight.js/lib/languages/dart')],
  [['diff', 'patch'], () => import('highlight.js/lib/languages/diff')],
  [['dockerfile', 'docker'], () => import('highlight.js/lib/languages/dockerfile')],
  [['elixir', 'ex'], () => import('highlight.js/lib/languages/elixir')],
  [['go', 'golang'], () => import('highlight.js/lib/languages/go')],
  [['graphql', 'gql'], () => import('highlight.js/lib/languages/graphql')],
  [['haskell', 'hs'], () => import('highlight.js/lib/languages/haskell')],
  [['ini', 'toml'], () => import('highlight.js/lib/languages/ini')],
  [['java'], () => import('highlight.js/lib/languages/java')],
  [['javascript', 'js', 'jsx', 'mjs', 'cjs'], () => import('highlight.js/lib/languages/javascript')],
  [['json', 'jsonc', 'jsonl', 'json5'], () => import('highlight.js/lib/languages/json')],
  [['kotlin', 'kt'], () => import('highlight.js/lib/languages/kotlin')],
  [['lua'], () => import('highlight.js/lib/languages/lua')],
  [['makefile', 'make'], () => import('highlight.js/lib/languages/makefile')],
  [['perl'], () => import('highlight.js/lib/languages/perl')],
  [['php'], () => import('highlight.js/lib/languages/php')],
  [['powershell', 'ps1', 'pwsh'], () => import('highlight.js/lib/languages/powershell')],
  [['protobuf', 'proto'], () => import('highlight.js/lib/languages/protobuf')],
  [['python', 'py'], () => import('highlight.js/lib/languages/python')],
  [['r'], () => import('highlight.js/lib/languages/r')],
  [['ruby', 'rb'], () => import('highlight.js/lib/languages/ruby')],
  [['rust', 'rs'], () => import('highlight.js/lib/languages/rust')],
  [['scala'], () => import('highlight.js/lib/languages/scala')],
  [['scss'], () => import('highlight.js/lib/languages/scss')],
  [['sql'], () => import('highlight.js/lib/languages/sql')],
  [['swift'], () => import('highlight.js/lib/languages/swift')],
  [['typescript', 'ts', 'tsx', 'mts'], () => import('highlight.js/lib/languages/typescript')],
  [['xml', 'html', 'svg', 'vue'], () => import('highlight.js/lib/languages/xml')],
  [['yaml', 'yml'], () => import('highlight.js/lib/languages/yaml')],
];

const FENCE_LABEL = /(?:```|~~~) {0,20}([\w+#]{1,20}).{0,200}\r?\n/g;

/** Marks up code as HTML. */
export type Grammar = (code: string) => string;

/** One that failed to load is here as undefined, so that nothing waits for it again. */
const settled = new Map<GrammarSource, Grammar | undefined>();

function sourceOf(label: string): GrammarSource | undefined {
  const name = /^[\w+#]*/.exec(label.toLowerCase())?.[0] ?? '';
  return SOURCES.find(([names]) => names.includes(name));
}

/** The grammar for a fence's label, if it has been loaded. */
export function grammarOf(label: string): Grammar | undefined {
  const source = sourceOf(label);
  return source && settled.get(source);
}

/** Loads the grammars that the fences in `markdown` name. Undefined if there is nothing to wait for. */
export function loadGrammars(markdown: string): Promise<unknown> | undefined {
  if (!hasColours) return undefined;
  const named = Array.from(markdown.matchAll(FENCE_LABEL), ([, label = '']) => sourceOf(label));
  const missing = [...new Set(named)].flatMap((source) => (source && !settled.has(source) ? [source] : []));
  if (missing.length === 0) return undefined;
  return Promise.all(
    missing.map(async (source) => settled.set(source, await load(source).catch(() => undefined))),
  );
}

async function load([[language], loadDefinition]: GrammarSource): Promise<Grammar> {
  const [core, definition] = await Promise.all([import('highlight.js/lib/core'), loadDefinition()]);
  // An instance each, or embedded code would be coloured only if its language had come up before.
  const highlighter = core.default.newInstance();
  highlighter.registerLanguage(language, definition.default);
  return (code) => highlighter.highlight(code, { language, ignoreIllegals: true }).value;
}
