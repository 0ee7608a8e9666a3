import { relative } from 'node:path';
import { messageOf } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { isWithin } from '../../system/within.ts';
import { outermost } from './layout.ts';
import { appearedSince, type Protected, type SandboxScope, setAside } from './scan.ts';

const MAX_LISTED = 10;

/**
 * A mount can protect only what exists. Placeholders for the rest would litter the workspace and still miss new
 * folders, so protected names that appear while commands run are moved out of it instead.
 */
export class ProtectedPathWatcher {
  readonly #host: SessionHost;
  readonly #onChange: (watched: { scope: SandboxScope; known: string[] } | undefined) => void;
  readonly #closing = new AbortController();
  readonly #questions = new Set<Promise<void>>();
  #admitted: string[] = [];
  #watched: { scope: SandboxScope; known: Set<string> } | undefined;

  constructor(
    host: SessionHost,
    onChange: (watched: { scope: SandboxScope; known: string[] } | undefined) => void,
  ) {
    this.#host = host;
    this.#onChange = onChange;
  }

  /** While earlier commands still run, what was there when the first began remains the measure. */
  begin(scope: SandboxScope, found: Protected[]): void {
    this.#watched ??= { scope, known: new Set(found.map(({ id }) => id)) };
    this.#report();
  }

  end(): void {
    this.#watched = undefined;
    this.#admitted = [];
    this.#report();
  }

  admit(paths: string[]): void {
    if (this.#watched) this.#admitted.push(...paths);
  }

  /** After a command in the foreground. Returns what to tell the model. */
  async sweep(scope: SandboxScope, before: Protected[]): Promise<string | undefined> {
    const fresh = await appearedSince(new Set(before.map(({ id }) => id)), scope);
    if (fresh.length === 0) return undefined;
    await this.#remove(fresh, scope);
    return `The sandbox removed ${listed(fresh, scope)}: a command may not create denied paths, repositories or files that other tools run.`;
  }

  /** Beside a job the user works too, so a new file may well be theirs. */
  async review(): Promise<void> {
    if (!this.#watched) return;
    const { scope, known } = this.#watched;
    const appeared = await appearedSince(known, scope);
    for (const { id } of appeared) known.add(id);
    const fresh = appeared.filter(({ path }) => !this.#admitted.some((approved) => isWithin(path, approved)));
    if (fresh.length === 0) return appeared.length > 0 ? this.#report() : undefined;
    const asking = this.#ask(fresh, scope)
      .catch((error: unknown) => this.#host.tell(messageOf(error), { level: 'warning' }))
      .finally(() => this.#questions.delete(asking));
    this.#questions.add(asking);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.review();
    await Promise.all(this.#questions);
  }

  async #ask(fresh: Protected[], scope: SandboxScope): Promise<void> {
    const { signal } = this.#closing;
    const question = {
      kind: 'choice' as const,
      title: 'Did you make this?',
      body: `${listed(fresh, scope)} appeared while a sandboxed job was running. Other tools may run what it holds.`,
      choices: [
        { id: 'remove', label: 'No, move it out of the workspace' },
        { id: 'keep', label: 'Yes, keep it' },
      ],
    };
    const answer = signal.aborted ? undefined : await this.#host.ask(question, signal);
    if (answer?.type === 'choice' && answer.id === 'keep') return this.#report();
    for (const { id } of fresh) this.#watched?.known.delete(id);
    await this.#remove(fresh, scope);
  }

  async #remove(fresh: Protected[], scope: SandboxScope): Promise<void> {
    const folder = await setAside(fresh, scope);
    const text = `A sandboxed command may not create ${listed(fresh, scope)}. Moved to ${folder}`;
    this.#host.tell(text, { level: 'warning' });
  }

  #report(): void {
    this.#onChange(this.#watched && { scope: this.#watched.scope, known: [...this.#watched.known] });
  }
}

function listed(found: Protected[], { workspace }: SandboxScope): string {
  const names = outermost(found).map(({ path }) => relative(workspace, path));
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '';
  return names.slice(0, MAX_LISTED).join(', ') + more;
}
