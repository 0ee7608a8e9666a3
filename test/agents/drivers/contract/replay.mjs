// Stands in for any agent by playing back a recording of it. It answers only a client that says at least
// what the recorded one said, so a driver that drops a flag or sends the wrong decision fails.
import { appendFileSync, readFileSync } from 'node:fs';
import { splitLines } from './lines.mjs';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
/** No turn waits for these answers, so a recording may lack them. */
const CATALOGUES = ['model/list', 'skills/list', 'get_commands', 'get_available_models', 'get_usage'];
const { stream, pids, root, fault, faultAt } = JSON.parse(process.env.STAND_IN);
appendFileSync(pids, `${process.pid}\n`);

const [launch, ...entries] = readFileSync(stream, 'utf8')
  .replaceAll('$ROOT', root)
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
/** Ids that the client makes up differ from run to run. */
const aliases = new Map();
const spoken = new Set();
const input = splitLines(process.stdin);
const received = new Set();

function matches(recorded, actual, key) {
  if (typeof recorded === 'string' && UUID.test(recorded) && !spoken.has(recorded) && UUID.test(actual)) {
    aliases.set(recorded, actual);
    return true;
  }
  if (recorded === null || typeof recorded !== 'object') return key === 'version' || recorded === actual;
  return Object.entries(recorded).every(([name, value]) => matches(value, actual?.[name], name));
}

function fail(reason) {
  console.error(reason);
  process.exit(3);
}

/** Messages that the client sends together may come in either order. */
async function waitFor(entry) {
  while (!received.has(entry)) {
    const { value: line, done } = await input.next();
    if (done) process.exit(0);
    const message = JSON.parse(line);
    const match = entries.find(
      (each) => each.from === 'client' && !received.has(each) && matches(each.message, message),
    );
    if (!match && CATALOGUES.includes(message.method ?? message.request?.subtype ?? message.type)) continue;
    if (!match) fail(`Not in the recording: ${line}\nExpected: ${JSON.stringify(entry.message)}`);
    received.add(match);
  }
}

function say(message) {
  const line = JSON.stringify(message, (_, value) => {
    if (typeof value === 'string' && !aliases.has(value)) spoken.add(value);
    return aliases.get(value) ?? value;
  });
  if (fault === 'noise')
    console.log('a banner\nnull\n{"type":"novelty","jsonrpc":"2.0","method":"novelty","params":{}}');
  console.log(line);
  return line;
}

const hang = () => new Promise(() => setInterval(() => {}, 60_000));

const args = process.argv.slice(2);
const missing = launch.message.filter((word) => !args.some((arg) => matches(word, arg)));
if (missing.length > 0) fail(`Started without: ${missing.join(' ')}`);

for (const entry of fault === 'mute' ? [] : entries) {
  if (entry.from === 'client') await waitFor(entry);
  else if (entry.from === 'log') console.error(entry.message);
  else if (say(entry.message).includes(faultAt)) {
    if (fault === 'crash') fail('out of cheese');
    if (fault === 'freeze') await hang();
  }
}
while (!(await input.next()).done);
