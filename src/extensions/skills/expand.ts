import type { Skill } from './load.ts';

/** Text, or a command whose output takes its place. */
export type Piece = { text: string } | { command: string };

/** A block fenced with ```!, or !`command` at the start of a word. */
const COMMAND = /```![ \t]*\n([^]*?)\n[ \t]*```|(?<!\S)!`([^`]+)`/;
/** `$1.50` is a price. */
const PLACEHOLDER = /((?<!\\)\\)?\$(?:ARGUMENTS\[(\d+)\]|(\d+)(?![.,]?\d)|([\p{L}_][\p{L}\p{N}_]*))/gu;
const WORD = /"([^"]*)"|'([^']*)'|\S+/g;

/**
 * The body with its arguments filled in. With no `argument`, as when the model loads a skill, placeholders stay.
 * Commands are found first and placeholders filled in one pass, so an argument can become neither.
 */
export function expand(
  { body, argumentNames }: Pick<Skill, 'body' | 'argumentNames'>,
  argument?: string,
): Piece[] {
  const words = [...(argument ?? '').matchAll(WORD)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
  const hasZero = [...body.matchAll(PLACEHOLDER)].some(
    ([, escape, , position]) => !escape && position === '0',
  );
  // Claude Code counts from 0. Files that were written for baton, Codex or OpenCode count from 1.
  const first = argumentNames || hasZero ? 0 : 1;
  let isUsed = false;

  function fillIn(whole: string, escape?: string, index?: string, position?: string, name = ''): string {
    const named = argumentNames?.indexOf(name) ?? -1;
    if (name && name !== 'ARGUMENTS' && named < 0) return whole;
    if (escape) return whole.slice(1);
    if (argument === undefined) return whole;
    const numbered = words[index ? Number(index) : Number(position) - first];
    const value = name === 'ARGUMENTS' ? argument : name ? (words[named] ?? '') : numbered;
    isUsed ||= value !== undefined;
    return value ?? whole;
  }

  // Each match leaves its two groups between the texts, and one of them is unset.
  const pieces = body.split(COMMAND).flatMap((part: string | undefined, at): Piece[] => {
    if (part === undefined) return [];
    const filled = part.replace(PLACEHOLDER, fillIn);
    return [at % 3 === 0 ? { text: filled } : { command: filled }];
  });
  return argument && !isUsed ? [...pieces, { text: `\n\nArguments: ${argument}` }] : pieces;
}
