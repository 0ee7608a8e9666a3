import Sqlite from 'better-sqlite3';
import { PROTOCOL_VERSION } from '../../protocol/session-view.ts';
import { EXIT } from '../options.ts';

/** Shows an older host that this installation is whole, down to its native code, and which protocol it speaks. */
export function selftest(): number {
  new Sqlite(':memory:').close();
  process.stdout.write(`${PROTOCOL_VERSION}\n`);
  return EXIT.done;
}
