import type { SessionTarget } from '../protocol/target.ts';
import { UsageError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import type { Wire } from './dial.ts';
import { readMachines } from './machines.ts';
import { Tunnel } from './tunnel.ts';

/** Has `baton __tunnel` dial on that machine. Returns at once: reading the wire throws if it cannot be reached. */
export async function dialMachine(
  { machine: name = '', flags, ...rest }: SessionTarget,
  env: NodeJS.ProcessEnv,
): Promise<Wire> {
  const machines = await readMachines(env);
  const machine = machines.find((each) => each.name === name);
  if (!machine) {
    const known = machines.map((each) => each.name).join(', ');
    const remedy = known ? `The machines are: ${known}.` : 'Add it under machines in config.yaml.';
    throw new UsageError(`There is no machine "${oneLine(name)}" in the settings. ${remedy}`);
  }
  // A base URL may hold a key, and a model that came with one means nothing without it.
  const { baseUrl, model, ...others } = flags;
  const tunnel = new Tunnel(machine, { target: { ...rest, flags: baseUrl ? others : { ...others, model } } });
  const unconfirmed: string[] = [];
  let notes = '';

  async function* events(): AsyncGenerator<string> {
    for await (const frame of tunnel.read()) {
      if (typeof frame === 'string') yield frame;
      else if (frame.tunnel === 'carried') unconfirmed.shift();
      else if (frame.tunnel === 'end') return void (notes = frame.notes);
    }
  }

  return {
    lines: events(),
    unconfirmed,
    write(line) {
      unconfirmed.push(line);
      tunnel.write(line);
    },
    get exited() {
      return Promise.resolve(notes);
    },
    release: () => tunnel.close(),
  };
}
