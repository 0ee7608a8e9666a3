// Kills the built baton at random moments, and counts what that cost. Usage: npm run soak [-- KILLS]

import { soakFiles } from './soak/files.ts';
import { soakSession } from './soak/session.ts';

const KILLS_PER_SESSION = 10;
/** Much of a life is spent waiting, so several sessions run at once. */
const LANES = 5;
const FAULTS = ['lost', 'doubled', 'orphaned', 'unanswered', 'torn', 'unrestored'];

const kills = Number(process.argv[2] ?? 200);
if (process.platform !== 'linux' || !Number.isInteger(kills) || kills < 1) {
  console.error('Usage: npm run soak [-- KILLS]. It needs Linux, where it finds orphans in /proc.');
  process.exit(2);
}

const totals = new Map<string, number>();
const total = (what: string): number => totals.get(what) ?? 0;

function count(what: string, amount = 1): void {
  totals.set(what, total(what) + amount);
  if (what === 'kills' && total(what) % 20 === 0) console.error(`${total(what)} of ${kills} kills`);
}

let left = kills;
async function lane(_: unknown, number: number): Promise<void> {
  while (left > 0) {
    const share = Math.min(left, KILLS_PER_SESSION);
    left -= share;
    await (number % 2 === 0 ? soakSession : soakFiles)(share, count);
  }
}
await Promise.all(Array.from({ length: LANES }, lane));

for (const [what, amount] of totals) if (!FAULTS.includes(what)) console.log(`${amount} ${what}`);
console.log(FAULTS.map((fault) => `${fault} ${total(fault)}`).join(', '));
process.exitCode = total('kills') === kills && FAULTS.every((fault) => total(fault) === 0) ? 0 : 1;
