import { createInterface } from 'node:readline';
import { expect } from 'vitest';

/** Talks to a running `baton rpc` as a program would. */
export function connect(child) {
  const events = [];
  createInterface({ input: child.stdout }).on('line', (line) => events.push(JSON.parse(line)));
  const all = (type: string) => events.filter((event) => event.type === type);
  const send = (command) => child.stdin.write(`${JSON.stringify(command)}\n`);
  const items = () => all('item').map(({ item }) => item);
  const told = () => items().flatMap((item) => (item.type === 'info' ? item.text : []));

  /** Does something that starts a run, and waits for that run to end. */
  async function run(start: () => unknown) {
    const before = all('run-end').length;
    start();
    await expect.poll(() => all('run-end').length).toBeGreaterThan(before);
  }
  const post = (text: string, more = {}) =>
    send({ type: 'send', message: { id: crypto.randomUUID(), text, ...more } });

  return {
    events,
    all,
    send,
    post,
    run,
    /** The items added since the session was opened. */
    items,
    /** What baton has told the user since then. */
    told: () => told().join('\n'),
    last: (type: string) => all(type).at(-1),
    say: (text: string) => run(() => post(text)),
    slash: (name: string, argument = '') => send({ type: 'slash', name, argument }),
    async opened() {
      const exited = child.then(({ stderr }) => all('commands').length || expect.fail(stderr));
      await Promise.race([expect.poll(() => all('commands')).not.toEqual([]), exited]);
    },
    async quit() {
      child.stdin.end();
      await child;
    },
  };
}
