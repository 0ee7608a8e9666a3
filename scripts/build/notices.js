import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './layout.js';

/** The licence of every package that has code in the bundle. */
export function thirdPartyNotices(metafiles) {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap((output) => Object.keys(output.inputs)),
  );
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].toSorted().map((folder) => noticeOf(join(ROOT, folder)));
  return ['baton bundles these packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`) + '\n';
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  const credit = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version} (${license})${credit}`, ...texts].join('\n\n');
}
