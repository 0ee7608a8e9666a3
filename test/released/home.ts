import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { type ModelRequest, type Script, startModel } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { occurrences } from '../support/script.ts';
import { connect } from './rpc.ts';

const FIXTURES = join(import.meta.dirname, '../fixtures/released');
const recording = JSON.parse(readFileSync(join(FIXTURES, 'recording.json'), 'utf8'));
const DAY_MS = 86_400_000;

/** The ids of the recorded sessions, by what each is there to show. */
export const SESSIONS: Record<string, string> = recording.sessions;

/** Claude Code names a project's folder after its path. */
export const slugOf = (path: string) => path.replace(/[^a-zA-Z0-9]/g, '-');

export const textOf = (request: ModelRequest) => request.messages.map(({ text }) => text).join('\n');
export const timesSent = (request: ModelRequest, text: string) => occurrences(textOf(request), text);

/** A sandbox that holds what the released build wrote, as it stood `ageMs` after the recording. */
export async function releasedHome(script: Script = () => ({ text: 'Done.' }), ageMs = 0) {
  const sandbox = createSandbox();
  const model = await startModel(script);
  onTestFinished(model.stop);

  const digest = createHash('sha256').update(sandbox.workspace).digest('hex');
  const values = {
    root: sandbox.root,
    slug: slugOf(sandbox.root),
    host: new URL(model.url).host,
    digest,
    'short-digest': digest.slice(0, 24),
  };
  // Times move with the clock, or the wake-ups would fall due and the undo history would age out.
  const shift = Date.now() - ageMs - recording.at;
  const moved = (time: string) => (Math.abs(+time - recording.at) < DAY_MS ? `${+time + shift}` : time);
  const fill = (text: string) =>
    text.replace(/\b\d{13}\b/g, moved).replace(/\{\{([a-z-]+)\}\}/g, (_, name) => values[name]);

  for (const name of readdirSync(FIXTURES, { recursive: true, encoding: 'utf8' })) {
    const source = join(FIXTURES, name);
    if (!/^(home|workspace)\//.test(name) || statSync(source).isDirectory()) continue;
    const target = join(sandbox.root, fill(name));
    const content = fill(readFileSync(source, 'utf8'));
    if (name.endsWith('.sql')) restore(sandbox.write(target.slice(0, -'.sql'.length), ''), content);
    // Undo compares modes, so they must not follow the umask.
    else chmodSync(sandbox.write(target, content), 0o644);
  }

  /** Starts `baton rpc`. The test fails if it has had to set a stored record aside. */
  async function rpc(...args: string[]) {
    const client = connect(sandbox.run(['rpc', ...args], { stdin: 'pipe' }));
    onTestFinished(() => expect(JSON.stringify(client.events)).not.toMatch(/record could not be read/));
    await client.opened();
    return client;
  }

  return { ...sandbox, model, rpc, resume: (name: string) => rpc('--resume', SESSIONS[name]) };
}

function restore(file: string, dump: string) {
  // A dump declares its full-text tables by writing to the schema table.
  const database = new Sqlite(file).unsafeMode();
  database.pragma('synchronous = OFF');
  database.exec(dump).close();
}
