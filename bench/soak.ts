// Kills the built baton at random moments, and counts what that cost. Usage: npm run soak [-- KILLS [KIND]]

import { soakFiles } from './soak/files.ts';
import { soakHosts } from './soak/hosts.ts';
import { buildSender } from './soak/senders.ts';
import { soakSession } from './soak/session.ts';

const KINDS = [
  { name: 'rpc', soak: soakSession, killsPerSession: 10 },
  { name: 'files', soak: soakFiles, killsPerSession: 10 },
  { name: 'hosts', soak: soakHosts, killsPerSession: 100 },
];
/** Much of a life is spent waiting, so several sessions run at once. */
const LANES = 5;
const FAULTS = [
  'lost',
  'doubled',
  'returned yet kept',
  'orphaned',
  'unlisted',
  'crashed',
  'unanswered',
  'torn',
  'unrestored',
];

const kills = Number(process.argv[2] ?? 200);
const kinds = KINDS.filter(({ name }) => name === (process.argv[3] ?? name));
if (process.platform !== 'linux' || !Number.isInteger(kills) || kills < 1 || kinds.length === 0) {
  console.error(
    'Usage: npm run soak [-- KILLS [rpc|files|hosts]]. It needs Linux, where it finds orphans in /proc.',
  );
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
  const { soak, killsPerSession } = kinds[number % kinds.length]!;
  while (left > 0) {
    const share = Math.min(left, killsPerSession);
    left -= share;
    await soak(share, count);
  }
}
buildSender();
await Promise.all(Array.from({ length: LANES }, lane));

for (const [what, amount] of totals) if (!FAULTS.includes(what)) console.log(`${amount} ${what}`);
console.log(FAULTS.map((fault) => `${fault} ${total(fault)}`).join(', '));
process.exitCode = total('kills') === kills && FAULTS.every((fault) => total(fault) === 0) ? 0 : 1;
