import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { locatePaths } from '../config/paths.ts';
import { runFlags } from '../protocol/run-flags.ts';
import { bareId } from '../protocol/session-id.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { UserError } from '../system/errors.ts';
import { splitLines } from '../system/lines.ts';
import { installedCommand } from '../system/program.ts';
import { oneLine } from '../system/text.ts';

/** The descriptor on which a new host finds the client that started it. */
export const FIRST_CLIENT_FD = 3;

/** A way to one host, with commands going in and events coming out as JSON lines. */
export interface Wire {
  /** Throws `UnreachableError` if a link to another machine drops. */
  lines: AsyncIterable<string>;
  write(line: string): void;
  /** The lines that another machine has not said it got. */
  unconfirmed?: string[];
  /** Present if this client started the host. Resolves to what it wrote to stderr, once it has exited. */
  exited?: Promise<string>;
  /** Lets this process end although the host goes on. */
  release(): void;
}

/** Another machine did not answer, or the link to it dropped. Its sessions may well be running. */
export class UnreachableError extends UserError {}

export type Dial = (target: SessionTarget) => Promise<Wire>;

/** Joins the session if it is live on this machine. Otherwise starts a host, with this environment. */
export async function dialLocally(target: SessionTarget, env: NodeJS.ProcessEnv): Promise<Wire> {
  const { resume, fork, maxCost, maxTurns } = target.flags;
  const wire = typeof resume === 'string' && !fork ? await joinLive(bareId(resume), env) : undefined;
  if (wire && (maxCost || maxTurns)) {
    wire.release();
    throw new UserError(
      'That session is live, so flags cannot limit it. Attach to it, and use /max-cost or /max-turns.',
    );
  }
  if (wire && runFlags(target.flags) && !target.carriesFlags) {
    wire.release();
    throw new UserError(
      'That session is live, so --allow, --deny and --append-system-prompt cannot change it. Stop it first, or add --fork.',
    );
  }
  if (wire) return wire;
  if (!target.onlyIfLive) return startHost(target, env);
  throw new UserError(`No live session has the id "${oneLine(String(resume))}". \`baton ps\` lists them.`);
}

async function joinLive(id: string, env: NodeJS.ProcessEnv): Promise<Wire | undefined> {
  const { Registry } = await import('./registry.ts');
  const entry = new Registry(locatePaths(env)).find(id);
  if (!entry) return undefined;
  const stream = connect(entry.socket);
  // A host that is ending no longer listens. The next one waits for its lock.
  return once(stream, 'connect').then(
    () => wireOver(stream),
    () => undefined,
  );
}

/** Not through execa, which would cost the first frame's process its loading, and is for children that get awaited. */
async function startHost(target: SessionTarget, env: NodeJS.ProcessEnv): Promise<Wire> {
  const { command, args } = installedCommand();
  const child = spawn(command, [...args, '__host'], {
    // Kept, so that a host started from one of baton's own commands does not end with that baton.
    env: { ...env, BATON_KEEP: '1' },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  await once(child, 'spawn');
  const stream = child.stdio[FIRST_CLIENT_FD] as Duplex;
  // On the wire, since a base URL may hold a key and a command line is public.
  stream.on('error', () => {}).write(`${JSON.stringify(target)}\n`);
  const stderr = child.stderr as Duplex;
  return {
    ...wireOver(stream),
    exited: text(stderr).catch(() => ''),
    release() {
      stream.destroy();
      stderr.destroy();
      child.unref();
    },
  };
}

function wireOver(stream: Duplex): Wire {
  return {
    lines: splitLines(stream.on('error', () => {})),
    write: (line) => void (stream.writable && stream.write(`${line}\n`)),
    release: () => void stream.destroy(),
  };
}
