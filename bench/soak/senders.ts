import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { splitLines } from '../../src/system/lines.ts';
import type { TempHome } from '../../test/support/temp-home.ts';
import type { Report } from './sender.ts';

const PROGRAM = fileURLToPath(new URL('../../node_modules/.cache/soak/sender.cjs', import.meta.url));

/** Through tsx, starting a client would cost several times as much. */
export function buildSender(): void {
  buildSync({
    entryPoints: [fileURLToPath(new URL('sender.ts', import.meta.url))],
    outfile: PROGRAM,
    bundle: true,
    minify: true,
    platform: 'node',
    external: ['better-sqlite3'],
    // From there the link finds the built baton, to start hosts with.
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
  });
}

/** One client process, and what it was last told of each of its messages. */
export class Sender {
  readonly process: ChildProcess;
  readonly ended: Promise<unknown>;
  readonly #reports = new Map<string, Report>();

  constructor({ workspace: cwd, env }: TempHome, sessionId: string) {
    const child = spawn(process.execPath, [PROGRAM, sessionId], {
      cwd,
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.process = child;
    this.ended = Promise.all([once(child, 'exit'), this.#listen(child.stdout)]);
  }

  get hasStarted(): boolean {
    return this.#reports.size > 0;
  }

  messages(fate: Report['fate']): Report[] {
    return [...this.#reports.values()].filter((report) => report.fate === fate);
  }

  async #listen(output: AsyncIterable<Buffer>): Promise<void> {
    for await (const line of splitLines(output)) {
      const report = JSON.parse(line) as Report;
      // A client also hears of the others' messages.
      if (report.fate === 'sent' || this.#reports.has(report.id)) this.#reports.set(report.id, report);
    }
  }
}
