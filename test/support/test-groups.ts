// Sorts the test files by what they import, so that there is no list to keep and no folder to choose.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const STARTS_PROCESSES = /^(execa|node-pty|(node:)?child_process)$/;
const TYPE_IMPORT = /^(import|export) type [^;]*;/gm;
const IMPORT = /\b(?:from |import |import\()'([^']+)'/g;

/**
 * `quick` tests cannot start a process: nothing that they import, however indirectly, is able to.
 * `isolated` tests replace modules, so they cannot share a process with other files as the rest do.
 */
export function groupTests(root: string) {
  const sources = new Map<string, string>();
  function read(file: string) {
    // An import of a missing file is for the test that has it to report.
    if (!sources.has(file))
      sources.set(
        file,
        existsSync(join(root, file)) ? readFileSync(join(root, file), 'utf8').replace(TYPE_IMPORT, '') : '',
      );
    return sources.get(file)!;
  }

  function canStartProcesses(test: string) {
    const reached = new Set([test]);
    for (const file of reached) {
      for (const [, specifier] of read(file).matchAll(IMPORT)) {
        if (STARTS_PROCESSES.test(specifier)) return true;
        if (/^\..*\.\w+$/.test(specifier)) reached.add(join(dirname(file), specifier));
      }
    }
    return false;
  }

  const groups = { quick: [] as string[], process: [] as string[], isolated: [] as string[] };
  for (const name of readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })) {
    if (!/\.test\.tsx?$/.test(name)) continue;
    const test = join('test', name);
    if (/\bvi\.(mock|doMock)\(/.test(read(test))) groups.isolated.push(test);
    else groups[canStartProcesses(test) ? 'process' : 'quick'].push(test);
  }
  return groups;
}
