import type { Grouping, UsageReport, UsageSum } from '../../index/usage/report.ts';
import { abbreviateHome } from '../../system/locate.ts';
import { oneLine } from '../../system/text.ts';
import { tokenCount } from '../../tui/text/units.ts';

const STYLES = { bold: [1, 22], dim: [2, 22], accent: [36, 39] };
const GAP = '  ';
const BAR_WIDTH = { least: 10, most: 40 };
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

interface ChartOptions {
  by: Grouping;
  home: string;
  columns: number;
  styled: boolean;
}

/** A table with a bar for each row. The bars show cost if all of it is known, and otherwise tokens. */
export async function usageChart(
  { total, rows }: UsageReport,
  { by, home, columns, styled }: ChartOptions,
): Promise<string> {
  const style = (name: keyof typeof STYLES, text: string): string =>
    styled ? `\u001b[${STYLES[name][0]}m${text}\u001b[${STYLES[name][1]}m` : text;
  const byCost = Boolean(total.cost) && !total.partial;
  const sizeOf = (sum: UsageSum): number => (byCost ? (sum.cost ?? 0) : sum.inputTokens + sum.outputTokens);
  const shown = by === 'day' ? rows : rows.toSorted((a, b) => sizeOf(b) - sizeOf(a));

  const heading = [by.charAt(0).toUpperCase() + by.slice(1), 'Input', 'Cached', 'Output', 'Cost'];
  const body = shown.map((row) => [labelOf(row.name, home), ...figuresOf(row)]);
  const footing = ['Total', ...figuresOf(total)];
  const widthOf = await measureFor(body.map(([label = '']) => label));
  const [longestLabel = 0, ...widths] = heading.map((_, column) =>
    Math.max(...[heading, ...body, footing].map((cells) => widthOf(cells[column] ?? ''))),
  );
  const spare = columns - widths.reduce((sum, width) => sum + GAP.length + width, GAP.length);
  const labelWidth = Math.min(longestLabel, Math.max(spare - BAR_WIDTH.least, 10));
  const barWidth = Math.min(spare - labelWidth, BAR_WIDTH.most);

  const line = ([label = '', ...figures]: string[]): string => {
    const name = shortened(label, labelWidth, widthOf);
    const padded = figures.map((figure, column) => figure.padStart(widths[column] ?? 0));
    return [name + ' '.repeat(labelWidth - widthOf(name)), ...padded].join(GAP);
  };
  const largest = Math.max(...shown.map(sizeOf));
  const bars = shown.map((row) =>
    barWidth > 0 ? GAP + style('accent', bar((barWidth * sizeOf(row)) / largest)) : '',
  );
  const notes = [
    total.estimated && '~ estimated from list prices',
    total.partial && '+ some has no known price',
    barWidth > 0 && `bars show ${byCost ? 'cost' : 'tokens'}`,
  ];
  return [
    style('dim', line(heading)),
    ...body.map((cells, row) => line(cells) + bars[row]),
    style('bold', line(footing)),
    '',
    style('dim', notes.filter(Boolean).join(' · ')),
    '',
  ].join('\n');
}

function labelOf(name: string | null, home: string): string {
  if (name === null) return '(unknown)';
  return oneLine(abbreviateHome(name, home), 500);
}

function figuresOf(sum: UsageSum): string[] {
  return [...[sum.inputTokens, sum.cachedTokens, sum.outputTokens].map(tokenCount), costFigure(sum)];
}

function costFigure({ cost, estimated, partial }: UsageSum): string {
  if (cost === null) return 'unknown';
  const [whole = '', cents] = cost.toFixed(2).split('.');
  if (cost > 0 && cost < 0.005) return `<$0.01${partial ? '+' : ''}`;
  const amount = `$${whole.replace(/\B(?=(\d{3})+$)/g, ',')}.${cents}`;
  return `${estimated ? '~' : ''}${amount}${partial ? '+' : ''}`;
}

function bar(cells: number): string {
  const eighths = Math.max(1, Math.round(cells * 8));
  return '█'.repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
}

/** Unicode's tables take longer to load than the rest of the command takes to run. */
async function measureFor(labels: string[]): Promise<(text: string) => number> {
  if (labels.every((label) => /^[ -~]*$/.test(label))) return (text) => text.length;
  return (await import('../../tui/text/layout.ts')).widthOf;
}

/** Keeps the end, which says most of a path or of a model's name. */
function shortened(label: string, width: number, widthOf: (text: string) => number): string {
  if (widthOf(label) <= width) return label;
  const end = Array.from(label).slice(1 - width);
  while (widthOf(end.join('')) >= width) end.shift();
  return `…${end.join('')}`;
}
