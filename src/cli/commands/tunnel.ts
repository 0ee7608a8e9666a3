import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../../config/paths.ts';
import { dialLocally, type Wire } from '../../host/dial.ts';
import { withHeartbeat } from '../../host/heartbeat.ts';
import { watchLive } from '../../host/watch.ts';
import type { EventOf } from '../../protocol/event.ts';
import { PROTOCOL_VERSION } from '../../protocol/session-view.ts';
import type { SessionTarget } from '../../protocol/target.ts';
import { type TunnelFrame, tunnelRequestSchema } from '../../protocol/tunnel.ts';
import { messageOf, UsageError } from '../../system/errors.ts';
import { parseJson } from '../../system/fields.ts';
import { isFolder } from '../../system/folder.ts';
import { splitLines } from '../../system/lines.ts';
import { expandHome } from '../../system/locate.ts';
import { EXIT } from '../options.ts';

/** How long to wait for a host's exit notes. One that goes on without this client never writes any. */
const NOTES_MS = 200;

/** The far end of a launcher: lists this machine's sessions, or joins one and carries its lines both ways. */
export async function tunnel(): Promise<number> {
  const { stdin, stdout, env } = process;
  // A login's banner may lack its last line feed.
  stdout.write('\n');
  writeFrame({ tunnel: 'open', version: PROTOCOL_VERSION });
  // A client that has vanished must not keep a host alive.
  const lines = splitLines(withHeartbeat(stdin, stdout, () => process.exit(EXIT.failed)));
  const { target } = tunnelRequestSchema.parse(parseJson((await lines.next()).value ?? '{}'));
  if (!target) {
    watchLive(locatePaths(env), (sessions) => writeFrame({ tunnel: 'sessions', sessions }));
    while (!(await lines.next()).done);
    return EXIT.done;
  }
  let wire: Wire;
  try {
    wire = await dialLocally(await withResolvedWorkspace(target), env);
  } catch (error) {
    writeFrame({
      type: 'closed',
      reason: 'failed',
      error: messageOf(error),
      isUsage: error instanceof UsageError,
    });
    writeFrame({ tunnel: 'end', notes: '' });
    return EXIT.done;
  }
  await Promise.race([carryCommands(lines, wire), carryEvents(wire)]);
  return EXIT.done;
}

/** Only this machine knows what `~` and a relative folder mean here. */
async function withResolvedWorkspace(target: SessionTarget): Promise<SessionTarget> {
  if (target.workspace === undefined) return target;
  const workspace = resolve(expandHome(target.workspace, locatePaths(process.env).home));
  if (!(await isFolder(workspace))) throw new UsageError(`That machine has no folder ${workspace}.`);
  return { ...target, workspace };
}

async function carryCommands(lines: AsyncIterable<string>, wire: Wire): Promise<void> {
  for await (const line of lines) {
    // Neither a heartbeat nor the half line that a dropped link leaves.
    if (parseJson(line) === undefined) continue;
    wire.write(line);
    writeFrame({ tunnel: 'carried' });
  }
}

async function carryEvents(wire: Wire): Promise<void> {
  try {
    for await (const line of wire.lines) process.stdout.write(`${line}\n`);
  } catch {
    // The host was killed, which the client can tell from the lack of `closed`.
  }
  writeFrame({ tunnel: 'end', notes: (await Promise.race([wire.exited, sleep(NOTES_MS)])) ?? '' });
}

function writeFrame(frame: TunnelFrame | EventOf<'closed'>): void {
  process.stdout.write(`${JSON.stringify(frame)}\n`);
}
