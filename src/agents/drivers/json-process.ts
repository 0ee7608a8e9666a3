import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf, messageOf } from '../../system/errors.ts';
import { parseJson } from '../../system/fields.ts';
import type { Launch } from '../../protocol/history.ts';
import { splitLines } from '../../system/lines.ts';
import { log, LOG_FILE } from '../../system/log.ts';
import { inert } from '../../system/text.ts';
import { type Environment, type Exit, type ProcessGroup, spawnGroup } from '../../system/process/group.ts';
import { OutputBuffer } from '../../system/process/output-buffer.ts';

const STDERR_TAIL = 2000;
/** A launcher can hang on a host that never answers. */
const FIRST_VALUE_SECONDS = 60;
/** How long a process has to end by itself once its input is closed. */
const ORDERLY_EXIT_MS = 3000;

interface JsonProcessHandlers {
  onValue(value: unknown): void;
  /** Each line of its stderr. */
  onLog?(line: string): void;
  /** It ended without having been stopped. `reason` ends with the tail of its stderr. */
  onLost(reason: string): void;
}

/** A child process that reads and writes JSON, one value to a line. */
export class JsonProcess {
  readonly #group: ProcessGroup;
  readonly #command: string;
  #stderr = new OutputBuffer(0, STDERR_TAIL);
  #silence: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor({ command, args, cwd }: Launch, env: Environment, handlers: JsonProcessHandlers) {
    this.#command = command;
    this.#group = spawnGroup(command, args, { cwd, env, stdin: 'pipe' });
    this.#group.stderr.setEncoding('utf8').on('data', (text: string) => this.#stderr.append(text));
    if (handlers.onLog) createInterface(this.#group.stderr).on('line', handlers.onLog);
    const unreadable = new Promise<string>((resolve) => {
      this.#silence = setTimeout(
        resolve,
        FIRST_VALUE_SECONDS * 1000,
        `said nothing for ${FIRST_VALUE_SECONDS} seconds.`,
      );
      this.#read(handlers).catch((error: unknown) => resolve(`could not be followed: ${messageOf(error)}`));
    });
    void Promise.race([this.#group.exited.then((exit) => describeExit(exit, command)), unreadable]).then(
      (how) => {
        if (this.#stopped) return;
        void this.stop();
        handlers.onLost(`The process ${how}\n${this.stderr}`.trim());
      },
    );
  }

  /** The end of what it has written there. */
  get stderr(): string {
    return inert(this.#stderr.tail(STDERR_TAIL)).trim();
  }

  /** What it has written there so far says nothing of a later failure. */
  forgetStderr(): void {
    this.#stderr = new OutputBuffer(0, STDERR_TAIL);
  }

  write(value: unknown): void {
    logFrame({ to: this.#command }, value);
    this.#group.stdin.write(`${JSON.stringify(value)}\n`);
  }

  /** Closing stdin is what ends a child on another machine, where no signal reaches. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#group.stdin.end();
    clearTimeout(this.#silence);
    await Promise.race([this.#group.exited, delay(ORDERLY_EXIT_MS, undefined, { ref: false })]);
    await this.#group.stop();
  }

  /** Stops it without waiting for it to end by itself. */
  async kill(): Promise<void> {
    await Promise.all([this.stop(), this.#group.stop()]);
  }

  async #read({ onValue }: JsonProcessHandlers): Promise<void> {
    for await (const line of splitLines(this.#group.stdout)) {
      // Login banners and stray logging share the stream, and are skipped.
      const value = parseJson(line);
      logFrame({ from: this.#command }, value ?? line);
      if (value === undefined || this.#stopped) continue;
      clearTimeout(this.#silence);
      onValue(value);
    }
  }
}

/** A model's headers and an MCP server's environment hold keys under any name, which the log could not spot. */
function logFrame(direction: { to: string } | { from: string }, value: unknown): void {
  if (!LOG_FILE) return;
  const json = JSON.stringify(value, (name, each: unknown) =>
    /^(env|(http_)?headers)$/.test(name) ? '[hidden]' : each,
  );
  log('driver-frame', { ...direction, frame: parseJson(json) });
}

function describeExit({ code, signal, error }: Exit, command: string): string {
  if (codeOf(error) === 'ENOENT') return `could not start: ${command} or its folder was not found.`;
  if (error) return `could not start: ${error.message}`;
  return signal ? `was killed by ${signal}.` : `exited with code ${code}.`;
}
