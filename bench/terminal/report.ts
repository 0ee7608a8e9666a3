import { availableParallelism } from 'node:os';

/** What one run measured. A list holds a value for each key typed. */
export type Sample = Record<string, number | number[]>;

const ROWS: [label: string, field: string, digits: number, share?: number][] = [
  ['Run time, ms', 'runMs', 0],
  ['Ready for a key, ms', 'readyMs', 0],
  ['Session on screen, ms', 'sessionMs', 0],
  ['Slowest echo in the next second, ms', 'earlyEchoMs', 0],
  ['Idle memory, MB', 'idleMb', 0],
  ['Idle proportional memory, MB', 'idlePssMb', 0],
  ['Idle CPU in 2 s, ms', 'idleCpuMs', 0],
  ['Idle output in 2 s, bytes', 'idleBytes', 0],
  ['Key echo p95, ms', 'echoMs', 1, 0.95],
  ['CPU for a 20 KB reply, s', 'streamCpuS', 2],
  ['Output for it, KB', 'streamKb', 0],
  ['Screen clears', 'clears', 0, 1],
  ['First text shown after, ms', 'firstTextMs', 0],
  ['Last text shown after, ms', 'lastTextMs', 0],
  ['Memory after it, MB', 'streamedMb', 0],
  ['Proportional memory after it, MB', 'streamedPssMb', 0],
  ['Key echo median while streaming, ms', 'streamEchoMs', 1],
  ['Key echo p95 while streaming, ms', 'streamEchoMs', 1, 0.95],
];

function quantile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];
}

/** A Markdown table with a column for each name. A cell is the median over the runs unless its row says otherwise. */
export function printTable(samples: Map<string, Sample[]>): void {
  const runs = [...samples.values()];
  const figures = ROWS.map(([label, field, digits, share = 0.5]) => [
    label,
    ...runs.map(
      (each) =>
        quantile(
          each.flatMap((sample) => sample[field] ?? []),
          share,
        )?.toFixed(digits) ?? '',
    ),
  ]);
  const head = ['', ...samples.keys()];
  const body = [
    ...figures.filter((row) => row.slice(1).some(Boolean)),
    ['Failed runs', ...runs.map((each) => `${each.filter(({ failed }) => failed).length} of ${each.length}`)],
  ];
  const widths = head.map((_, at) => Math.max(...[head, ...body].map((row) => row[at]!.length)));
  for (const row of [head, widths.map((width) => '-'.repeat(width)), ...body])
    console.log(`| ${row.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`);
}

export function printLoad(loads: number[]): void {
  const [least, most] = [Math.min(...loads), Math.max(...loads)].map((load) => load.toFixed(1));
  console.log(`\nNode ${process.version}, ${availableParallelism()} cores, load average ${least} to ${most}`);
}
