import { createHash } from 'node:crypto';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ruleSchema } from '../protocol/rules.ts';

/** One folder's allow rules, a rule to a line. They are kept among the user's files, out of a repository's reach. */
export class SavedRules {
  readonly file: string;

  constructor(configDir: string, workspace: string) {
    const digest = createHash('sha256').update(workspace).digest('hex').slice(0, 24);
    this.file = join(configDir, 'allowed', `${digest}.txt`);
  }

  /** What cannot be read allows nothing. */
  async read(): Promise<string[]> {
    const text = await readFile(this.file, 'utf8').catch(() => '');
    return text.split('\n').flatMap((line) => ruleSchema.safeParse(line).data ?? []);
  }

  /** Appends, so that two sessions cannot lose each other's rules. */
  async add(rules: string[]): Promise<void> {
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    await appendFile(this.file, `\n${rules.join('\n')}`, { mode: 0o600 });
  }
}
