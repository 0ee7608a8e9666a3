import {
  type Command,
  type For,
  forEachChild,
  parse,
  type Redirect,
  type Redirected,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';

export interface Argument {
  /** Without its quotes if it is `literal`, and otherwise as written. */
  text: string;
  /** A `pattern` has globs, braces or a tilde. An `unknown` one depends on a variable or a command. */
  kind: 'literal' | 'pattern' | 'unknown';
}

export interface SimpleCommand {
  assignments: string[];
  words: Argument[];
  redirects: { writes: boolean; target: Argument }[];
  /** The text of its here-documents and here-strings. */
  input: string[];
  /** Shared by commands that can hand each other text, through pipes and substitutions. */
  pipeline: object;
  /** The command whose output is piped straight into it. */
  source?: SimpleCommand;
  /** Shared by the commands of one `a && b && c`. */
  chain?: object;
  /** Whether the rest of its chain runs only after it has succeeded, and in the same shell. */
  leadsChain: boolean;
}

export interface ParsedShell {
  commands: SimpleCommand[];
  /** False for constructs that can do more than run their commands. */
  understood: boolean;
  /** Whether it has a syntax error, or is nested too deeply to read. */
  garbled: boolean;
}

const MAX_DEPTH = 200;
const QUOTING = ['Literal', 'SingleQuoted', 'DoubleQuoted'];
/** Loops and functions rebind names, and arithmetic, tests and `${…}` can evaluate text as code. */
const TRANSPARENT = new Set([
  ...QUOTING,
  ...'Script Statement CompoundList AndOr Pipeline Negation Time Subshell BraceGroup If Elif'.split(' '),
  ...'Command Redirected Redirect FileDescriptor HereString HereDoc HereDocDelimiter HereDocBody'.split(' '),
  ...'Word Assignment Glob BraceExpansion AnsiCQuoted SimpleExpansion'.split(' '),
  ...'CommandExpansion ProcessSubstitution'.split(' '),
]);

/** Every simple command in a script, those in substitutions and here-documents included. */
export function parseShell(source: string): ParsedShell {
  const parsed: ParsedShell = { commands: [], understood: true, garbled: false };

  const sources = new Map<SyntaxNode, SyntaxNode | undefined>();
  const visited = new Map<SyntaxNode | undefined, SimpleCommand>();

  function visit(node: SyntaxNode, depth: number, chain?: readonly SyntaxNode[], outer?: object): void {
    if (!isTransparent(node)) parsed.understood = false;
    if (depth > MAX_DEPTH || (node.type === 'Script' && node.errors?.length)) parsed.garbled = true;
    if (depth > MAX_DEPTH) return;
    const pipeline = outer ?? (/^(Pipeline|Command|Redirected|For)$/.test(node.type) ? node : undefined);
    if (node.type === 'Pipeline')
      for (const [index, each] of node.commands.entries()) sources.set(each, node.commands[index - 1]);
    if (node.type === 'Command' || node.type === 'Redirected' || node.type === 'For') {
      const redirects = node.type === 'For' ? [] : node.redirects;
      const command = {
        ...wordsOf(node),
        redirects: redirects.flatMap((each) => (each.type === 'Redirect' ? fileOf(each) : [])),
        input: redirects.flatMap(textOf),
        pipeline: pipeline ?? node,
        source: visited.get(sources.get(node)),
        chain,
        leadsChain: chain?.includes(node) ?? false,
      };
      visited.set(node, command);
      parsed.commands.push(command);
    }
    const inner = node.type !== 'AndOr' ? chain : node.operators.includes('||') ? undefined : node.commands;
    forEachChild(node, (child) => visit(child, depth + 1, inner, pipeline));
  }

  visit(parse(source), 0);
  return parsed;
}

function isTransparent(node: SyntaxNode): boolean {
  if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution')
    return node.script !== undefined;
  if (node.type === 'ParameterExpansion') return /^\$\{\w+\}$/.test(node.text);
  return TRANSPARENT.has(node.type);
}

function wordsOf(node: Command | Redirected | For): Pick<SimpleCommand, 'assignments' | 'words'> {
  if (node.type === 'Redirected') return { assignments: [], words: [] };
  if (node.type === 'For') {
    const values = node.wordlist?.map(({ text }) => text) ?? [];
    return { assignments: [`${node.name.text}=${values.join(' ')}`], words: [] };
  }
  const { name, prefix, args } = node;
  return {
    assignments: prefix.flatMap((each) => (each.type === 'Assignment' ? each.text : [])),
    words: [...(name ? [name] : []), ...args].map((each) =>
      each.type === 'Word' ? argumentOf(each) : { kind: 'unknown', text: each.text },
    ),
  };
}

function fileOf({ operator, target }: Redirect): SimpleCommand['redirects'] {
  if (!target || (operator.endsWith('&') && /^(\d+|-)$/.test(target.text))) return [];
  if (/^\/dev\/(null|stdout|stderr)$/.test(target.value)) return [];
  const ways = operator === '<>' ? [false, true] : [operator !== '<'];
  return ways.map((writes) => ({ writes, target: argumentOf(target) }));
}

function textOf(redirection: Redirection): string[] {
  if (redirection.type === 'HereDoc') return [redirection.body.text];
  return redirection.type === 'HereString' && redirection.target ? [redirection.target.value] : [];
}

function argumentOf({ text, value, parts = [] }: Word): Argument {
  const pieces = parts.flatMap((part) => (part.type === 'DoubleQuoted' ? [...part.parts] : [part]));
  const expands = pieces.some(({ type }) => !QUOTING.includes(type) && type !== 'AnsiCQuoted');
  if (!expands && !/^(\w+=(.*:)?)?~/.test(text)) return { kind: 'literal', text: value };
  // A pattern is handed to bash to expand, so it may hold nothing that could run, nor a sequence.
  const inert = !/[$`()<>;&|\n]|\{.*\.\..*\}/.test(text);
  return { kind: inert ? 'pattern' : 'unknown', text };
}
