import Sqlite from 'better-sqlite3';
import type { Item } from '../../src/protocol/transcript.ts';
import { STAMP } from './traffic.ts';

interface Audit {
  /** Sends whose sender was told that they had succeeded. */
  acknowledged: number;
  /** Sends that a kill cut off. Such a message may arrive, or not. */
  'cut off': number;
  refused: number;
  injected: number;
  pulled: number;
  faults: Record<'lost' | 'doubled' | 'out of order', number>;
}

/** Compares what senders were told with what recipients were shown, by their stored histories alone. */
export function audit(file: string): Audit {
  const database = new Sqlite(file, { readonly: true });
  const rows = database.prepare('SELECT session_id AS session, body FROM items ORDER BY seq').all();
  database.close();

  const bodies = new Map<string, string>();
  const sends: { body: string; status: string }[] = [];
  const arrivals: { stamp: RegExpExecArray; pulled: boolean }[] = [];
  for (const { session, body } of rows as { session: string; body: string }[]) {
    const item = JSON.parse(body) as Item;
    if (item.type === 'assistant')
      for (const { id, args } of item.calls) bodies.set(session + id, String(args.body));
    const sent = item.type === 'tool' && bodies.get(session + item.callId)?.match(STAMP)?.[0];
    if (sent) sends.push({ body: sent, status: item.status });
    for (const stamp of mailIn(item).matchAll(STAMP)) arrivals.push({ stamp, pulled: item.type === 'tool' });
  }

  const arrived = new Set(arrivals.map(({ stamp }) => stamp[0]));
  const withStatus = (wanted: string): typeof sends => sends.filter(({ status }) => status === wanted);
  const pulled = arrivals.filter((each) => each.pulled).length;
  return {
    acknowledged: withStatus('ok').length,
    'cut off': withStatus('interrupted').length,
    refused: withStatus('error').length,
    injected: arrivals.length - pulled,
    pulled,
    faults: {
      lost: withStatus('ok').filter(({ body }) => !arrived.has(body)).length,
      doubled: arrivals.length - arrived.size,
      'out of order': countOvertaken(arrivals.map(({ stamp }) => stamp)),
    },
  };
}

function mailIn(item: Item): string {
  if (item.type === 'notice' && item.kind === 'mail') return item.text;
  return item.type === 'tool' && item.name === 'team_read_messages' ? item.output : '';
}

function countOvertaken(stamps: RegExpExecArray[]): number {
  const highest = new Map<string, number>();
  let overtaken = 0;
  for (const [, from, to, number] of stamps) {
    const route = `${from} ${to}`;
    if (Number(number) < (highest.get(route) ?? 0)) overtaken++;
    else highest.set(route, Number(number));
  }
  return overtaken;
}
