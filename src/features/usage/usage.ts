import type { Usage } from '../../protocol/event.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Spend } from '../../protocol/spending.ts';
import { SessionUsage } from '../../store/session-usage.ts';
import { costText, totalOf } from '../../system/spending.ts';
import { oneLine } from '../../system/text.ts';

const NAME_WIDTH = 30;

const figure = (tokens: number): string => tokens.toLocaleString('en');

/** `/usage`. Only baton's own engine can say what fills the context, and gives `describeContext`. */
export function usageFeature(host: SessionHost, describeContext?: () => Promise<string>): Feature {
  const stored = new SessionUsage(host);

  async function run(): Promise<void> {
    const context = (await describeContext?.()) ?? contextSize(stored.counts);
    host.tell([context, spendingTable(stored.all)].filter(Boolean).join('\n'), { passing: true });
  }

  return {
    open: () => stored.announce(),
    commands: () => [{ name: 'usage', summary: 'Show the tokens and dollars used, and the context', run }],
  };
}

function contextSize({ contextTokens, contextWindow }: Usage): string | undefined {
  if (contextTokens === 0) return undefined;
  return `Context: ${figure(contextTokens)}${contextWindow ? ` of ${figure(contextWindow)}` : ''} tokens`;
}

function spendingTable(spending: Spend[]): string {
  if (spending.length === 0) return 'No tokens have been used in this session.';
  const names = [...new Set(spending.map(nameOf))];
  const rowOf = (name: string, spends: Spend[]): string[] => {
    const sum = totalOf(spends);
    const tokens = [sum.inputTokens, sum.cachedTokens, sum.outputTokens].map(figure);
    return [`  ${oneLine(name, NAME_WIDTH)}`, ...tokens, costText(sum)];
  };
  const rows = [
    ['Tokens in this session', 'input', 'cached', 'output', 'cost'],
    ...names.map((name) =>
      rowOf(
        name,
        spending.filter((spend) => nameOf(spend) === name),
      ),
    ),
    ...(names.length > 1 ? [rowOf('total', spending)] : []),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const aligned = (cell: string, column: number, { length }: string[]): string => {
    if (column === length - 1) return cell;
    return column === 0 ? cell.padEnd(widthOf(0)) : cell.padStart(widthOf(column));
  };
  const note = totalOf(spending).estimated ? ['~ marks an estimate from list prices.'] : [];
  return [...rows.map((row) => row.map(aligned).join('  ')), ...note].join('\n');
}

function nameOf({ subAgent, agent, model }: Spend): string {
  return [subAgent ?? agent, model].filter(Boolean).join(' · ');
}
