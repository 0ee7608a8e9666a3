import { createInterface } from 'node:readline';
import { locatePaths } from '../../../config/paths.ts';
import type { PluginSources } from '../../../config/plugins/installed.ts';
import type { Manifest } from '../../../config/plugins/manifest.ts';
import { projectOf, readTrust } from '../../../config/trusted-folders.ts';
import { type Contents, listContents } from '../../../extensions/plugins/contents.ts';
import { Fetcher, showSource } from '../../../extensions/plugins/source.ts';
import { describeFailure, UsageError } from '../../../system/errors.ts';
import { inert, oneLine } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { say } from '../../stderr.ts';

export async function pluginSources(): Promise<PluginSources> {
  const paths = locatePaths(process.env);
  const workspace = process.cwd();
  return { paths, env: process.env, workspace, trusted: await readTrust(paths, await projectOf(workspace)) };
}

/** Does `work` for each item, so that one's failure stops no other. Resolves to the exit code. */
export async function fetchEach<Item>(
  items: Item[],
  work: (item: Item, fetcher: Fetcher) => Promise<void>,
): Promise<number> {
  const fetcher = new Fetcher(locatePaths(process.env), process.env);
  let code: number = EXIT.done;
  for (const item of items) {
    await work(item, fetcher).catch((error: unknown) => {
      say(describeFailure(error));
      code = error instanceof UsageError ? EXIT.usage : EXIT.failed;
    });
  }
  await fetcher.close();
  return code;
}

/** On a terminal, long lines break between words and keep their indent. */
export function print(...lines: string[]): void {
  const width = process.stdout.columns || Infinity;
  for (const line of lines.map(inert)) {
    const indent = /^ */.exec(line)?.[0] ?? '';
    let rest = line;
    while (rest.length > width) {
      const cut = rest.lastIndexOf(' ', width);
      if (cut <= indent.length + 2) break;
      process.stdout.write(`${rest.slice(0, cut)}\n`);
      rest = `${indent && `${indent}  `}${rest.slice(cut + 1)}`;
    }
    process.stdout.write(`${rest}\n`);
  }
}

export function originOf({ source, commit }: { source: string; commit?: string }): string {
  return showSource(source) + (commit ? ` at ${commit.slice(0, 7)}` : '');
}

export function showPlugin(plugin: Manifest, contents: Contents, origin: string): void {
  const { name, version = '', description, warnings } = plugin;
  const details = [
    ...(description ? [oneLine(description, 300)] : []),
    `From ${origin}`,
    ...listContents(contents),
    ...warnings.map((warning) => `! ${oneLine(warning, 500)}`),
  ];
  print(oneLine(`${name} ${version}`), ...details.map((line) => `  ${line}`));
}

/** No, when there is no terminal to ask on. */
export function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return Promise.resolve(false);
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    reader.on('close', () => resolve(false));
    reader.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      reader.close();
    });
  });
}
