import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word } from 'unbash';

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

  function visit(node: SyntaxNode, depth: number, chain?: readonly SyntaxNode[]): void {
    if (!isTransparent(node)) parsed.understood = false;
    if (depth > MAX_DEPTH || (node.type === 'Script' && node.errors?.length)) parsed.garbled = true;
    if (depth > MAX_DEPTH) return;
    if (node.type === 'Command' || node.type === 'Redirected') {
      parsed.commands.push({
        ...(node.type === 'Command' ? wordsOf(node) : { assignments: [], words: [] }),
        redirects: node.redirects.flatMap((each) => (each.type === 'Redirect' ? fileOf(each) : [])),
        chain,
        leadsChain: chain?.includes(node) ?? false,
      });
    }
    const inner = node.type !== 'AndOr' ? chain : node.operators.includes('||') ? undefined : node.commands;
    forEachChild(node, (child) => visit(child, depth + 1, inner));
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

function wordsOf({ name, prefix, args }: Command): Pick<SimpleCommand, 'assignments' | 'words'> {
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
  return [{ writes: operator !== '<', target: argumentOf(target) }];
}

function argumentOf({ text, value, parts = [] }: Word): Argument {
  const pieces = parts.flatMap((part) => (part.type === 'DoubleQuoted' ? [...part.parts] : [part]));
  const expands = pieces.some(({ type }) => !QUOTING.includes(type) && type !== 'AnsiCQuoted');
  if (!expands && !/^(\w+=(.*:)?)?~/.test(text)) return { kind: 'literal', text: value };
  // A pattern is handed to bash to expand, so it may hold nothing that could run, nor a sequence.
  const inert = !/[$`()<>;&|\n]|\{.*\.\..*\}/.test(text);
  return { kind: inert ? 'pattern' : 'unknown', text };
}
