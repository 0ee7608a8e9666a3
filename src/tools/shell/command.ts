import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { inert } from '../../system/text.ts';
import type { Confinement } from '../../protocol/tool.ts';
import { MAX_OUTPUT } from '../define-tool.ts';
import { type Environment, type Exit, type ProcessGroup, spawnGroup } from '../../system/process/group.ts';
import { OutputBuffer } from '../../system/process/output-buffer.ts';

/**
 * One pipe for stdout and stderr keeps their order, and lets `> /dev/stderr` work, which fails on the
 * sockets that Node gives a child. The exit code comes by a way of its own, because `cat` lasts as long
 * as anything that the command left running.
 */
const WRAPPER = `
shell=$(command -v bash) || shell=/bin/sh
script=$1; shift
exec 3>&2 2>/dev/null
{ "$@" "$shell" -c "$script" "\${shell##*/}" 3>&-; echo $? >&3; } 2>&1 | command -p cat
`;

/** Each of these outranks an editor that is named in its program's settings. */
const EDITORS =
  `EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GH_EDITOR HGEDITOR JJ_EDITOR SVN_EDITOR KUBE_EDITOR
  SUDO_EDITOR SYSTEMD_EDITOR npm_config_editor`.split(/\s+/);

/** Nobody can answer a pager, an editor or a password prompt. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  ...Object.fromEntries(EDITORS.map((name) => [name, 'true'])),
  GIT_TERMINAL_PROMPT: '0',
};

/** How long the last output may take to arrive when something else holds the pipe open. */
const DRAIN_MS = 250;
const REPORT_INTERVAL_MS = 100;
/** Leaves room for the lines that say how it ended. */
const MAX_SHOWN = MAX_OUTPUT - 500;

/** A running shell command, with its output in bounded memory. */
export class ShellCommand {
  readonly script: string;
  readonly group: ProcessGroup;
  /** The command itself has ended, whatever it left running. Never rejects. */
  readonly ended: Promise<Exit>;
  /** Called when there is new output, ten times a second at most. */
  onOutput: (() => void) | undefined;
  readonly #output = new OutputBuffer();
  readonly #sandbox: Confinement | undefined;
  #reportTimer: NodeJS.Timeout | undefined;

  constructor(script: string, cwd: string, env: Environment, sandbox?: Confinement) {
    this.#sandbox = sandbox;
    this.script = script;
    this.group = spawnGroup('/bin/sh', ['-c', WRAPPER, 'baton-shell', script, ...(sandbox?.prefix ?? [])], {
      cwd,
      env: { ...env, ...UNATTENDED, ...sandbox?.env },
      stdin: 'ignore',
    });
    this.group.stdout.setEncoding('utf8').on('data', (text: string) => this.#append(text));
    this.ended = this.#waitForEnd(cwd);
  }

  /** The offset that the next output will have. */
  get offset(): number {
    return this.#output.length;
  }

  read(offset = 0): string {
    return asShown(this.#output.read(offset, MAX_SHOWN));
  }

  tail(limit: number): string {
    return asShown(this.#output.tail(limit));
  }

  /** Why the sandbox may have stopped it, as a line to follow its output. */
  hint(failed: boolean): string {
    const hint = this.#sandbox?.explain(this.read(), failed);
    return hint ? `\n[${hint}]` : '';
  }

  #append(text: string): void {
    this.#output.append(text);
    if (this.#reportTimer) return;
    this.#reportTimer = setTimeout(() => {
      this.#reportTimer = undefined;
      this.onOutput?.();
    }, REPORT_INTERVAL_MS).unref();
  }

  async #waitForEnd(cwd: string): Promise<Exit> {
    let code: number | undefined;
    const reported = new Promise<void>((resolve) => {
      this.group.stderr.setEncoding('utf8').once('data', (line: string) => {
        if (/^\d+\n$/.test(line)) code = Number(line);
        if (code !== undefined) resolve(delay(DRAIN_MS, undefined, { ref: false }));
      });
    });
    const exit = await Promise.race([this.group.exited, reported]);
    this.onOutput = undefined;
    if (exit?.error && !existsSync(cwd)) return { error: new Error(`the folder ${cwd} no longer exists`) };
    return code === undefined ? (exit ?? {}) : { code };
  }
}

/** `exit 1`, `killed by SIGTERM`. */
export function describeExit({ code, signal, error }: Exit): string {
  if (error) return `could not start: ${error.message}`;
  return signal ? `killed by ${signal}` : `exit ${code}`;
}

/** What a terminal would be left showing: no escape codes, and only the last state of a progress bar. */
function asShown(output: string): string {
  const lines = output.split('\n').map((line) => line.split('\r').findLast((part) => inert(part)) ?? '');
  return lines.map(inert).join('\n').trimEnd();
}
