import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codexHome } from '../../../config/agent-homes.ts';
import type { DriverTerms } from '../../../protocol/driver.ts';

/** What to tell a user whose own Codex rules let commands run without baton being asked. */
export async function allowRulesWarning(terms: DriverTerms): Promise<string | undefined> {
  if (terms.readOnly) return undefined;
  const folder = join(codexHome(terms, terms.workspace), 'rules');
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith('.rules'));
  const texts = await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8').catch(() => '')));
  if (!texts.some(allowsSomething)) return undefined;
  return `Codex runs the commands that your rules in ${folder} allow without asking baton, so baton's approval mode and deny rules do not apply to them.`;
}

/** A rule that names no decision allows. */
function allowsSomething(text: string): boolean {
  const [, ...rules] = text.replace(/^\s*#.*/gm, '').split(/\bprefix_rule\s*\(/);
  return rules.some((rule) => !/\bdecision\s*=\s*["'](?:prompt|forbidden)["']/.test(rule));
}
