import { setTimeout as delay } from 'node:timers/promises';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { type JSONRPCMessage, JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import type { StdioLaunch } from './load.ts';
import { codeOf, messageOf } from '../../system/errors.ts';
import { splitLines } from '../../system/lines.ts';
import { type Environment, type Exit, type ProcessGroup, spawnGroup } from '../../system/process/group.ts';
import { OutputBuffer } from '../../system/process/output-buffer.ts';

const TAIL_CHARACTERS = 600;
const TAIL_LINES = 6;
/** How long a server has to end by itself once its input is closed. */
const FAREWELL_MS = 200;

/** The SDK's own transport would let a server's children, and after a `kill -9` the server, outlive baton. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server is gone. */
  ending: string | undefined;
  readonly #spawn: () => ProcessGroup;
  readonly #command: string;
  readonly #log = new OutputBuffer(0, TAIL_CHARACTERS);
  #group: ProcessGroup | undefined;

  constructor({ command, args, env }: StdioLaunch, cwd: string, inherited: Environment) {
    this.#command = command;
    this.#spawn = () => spawnGroup(command, args, { cwd, env: { ...inherited, ...env }, stdin: 'pipe' });
  }

  /** The end of what it printed, apart from its messages. */
  get log(): string {
    return this.#log.tail(TAIL_CHARACTERS).trim().split('\n').slice(-TAIL_LINES).join('\n');
  }

  async start(): Promise<void> {
    const group = (this.#group = this.#spawn());
    group.stderr.setEncoding('utf8').on('data', (text: string) => this.#log.append(text));
    this.#read(group).catch((error: unknown) => {
      this.ending ??= messageOf(error);
      return group.stop();
    });
    void group.exited.then((exit) => {
      this.ending ??= describeExit(exit, this.#command);
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group?.stdin.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.#group?.stdin.end();
    await Promise.race([this.#group?.exited, delay(FAREWELL_MS)]);
    await this.#group?.stop();
  }

  async #read({ stdout }: ProcessGroup): Promise<void> {
    for await (const line of splitLines(stdout)) {
      const message = parseMessage(line);
      if (message) this.onmessage?.(message);
      else this.#log.append(`${line}\n`);
    }
  }
}

/** Many servers print a banner or a log among their messages. */
function parseMessage(line: string): JSONRPCMessage | undefined {
  try {
    return JSONRPCMessageSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function describeExit({ code, signal, error }: Exit, command: string): string {
  if (codeOf(error) === 'ENOENT') return `${command} was not found. Install it, or give its full path.`;
  return error?.message ?? (signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`);
}
