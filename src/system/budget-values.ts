import { UsageError } from './errors.ts';
import { oneLine } from './text.ts';

/** An amount of US dollars, or 0 for `off`. `name` is the flag or command that was given it. */
export function parseMaxCost(text: string, name = '--max-cost'): number {
  if (text === 'off') return 0;
  const amount = Number(/^\$?(\d{0,9}\.?\d+)$/.exec(text.trim())?.[1]);
  if (amount > 0 && amount < Infinity) return amount;
  throw new UsageError(
    `${name} takes US dollars above 0, such as 2.50, or off. It was given "${oneLine(text)}".`,
  );
}

export function parseMaxTurns(text: string, name = '--max-turns'): number {
  if (text === 'off') return 0;
  if (/^[1-9]\d{0,8}$/.test(text.trim())) return Number(text);
  throw new UsageError(`${name} takes a whole number above 0, or off. It was given "${oneLine(text)}".`);
}
