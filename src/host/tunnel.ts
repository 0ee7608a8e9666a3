import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROTOCOL_VERSION } from '../protocol/session-view.ts';
import { type TunnelFrame, tunnelFrameSchema, type TunnelRequest } from '../protocol/tunnel.ts';
import { codeOf, messageOf } from '../system/errors.ts';
import { parseJson } from '../system/fields.ts';
import { splitLines } from '../system/lines.ts';
import { oneLine } from '../system/text.ts';
import { UnreachableError } from './dial.ts';
import { SILENCE_SECONDS, withHeartbeat } from './heartbeat.ts';

const STDERR_TAIL = 2000;
/** How long a launcher that has closed its output has to say why. */
const LAST_WORDS_MS = 500;
const UPDATE = 'Install the same version of baton on both machines.';

export interface Machine {
  name: string;
  launcher: string[];
  /** What the launcher runs with. */
  env: NodeJS.ProcessEnv;
}

/** Closed at exit, since a launcher that hangs while it connects would not notice that its input has ended. */
const openTunnels = new Set<Tunnel>();
process.on('exit', () => openTunnels.forEach((tunnel) => tunnel.close()));

/** The near end of a launcher that runs `baton __tunnel` on another machine. */
export class Tunnel {
  readonly #name: string;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<string>;
  #stderr = '';
  #failure: string | undefined;

  constructor({ name, launcher, env }: Machine, request: TunnelRequest) {
    this.#name = name;
    // Only fixed words follow a launcher, since `ssh` hands them to a shell.
    const [command, ...args] = [...launcher, 'baton', '__tunnel', '--stdio'];
    // Detached, it has no terminal on which to ask for a password.
    const child = (this.#child = spawn(command, args, { env, detached: true }));
    openTunnels.add(this);
    child.stdin.on('error', () => {});
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL)));
    this.#exited = new Promise((resolve) => {
      child.on('close', (code, signal) => resolve(`${command} ended with ${signal ?? `code ${code}`}.`));
      child.on('error', (error) =>
        resolve(codeOf(error) === 'ENOENT' ? `${command} was not found.` : error.message),
      );
    });
    this.write(JSON.stringify(request));
  }

  write(line: string): void {
    if (this.#child.stdin.writable) this.#child.stdin.write(`${line}\n`);
  }

  /** The far end's frames, and the host's events as text. Leave the loop to close it: it ends only by throwing. */
  async *read(): AsyncGenerator<TunnelFrame | string, never> {
    const { stdin, stdout } = this.#child;
    const bytes = withHeartbeat(stdout, stdin, () => this.close(`no answer for ${SILENCE_SECONDS} seconds.`));
    let isOpen = false;
    try {
      for await (const line of splitLines(bytes)) {
        const frame = line.startsWith('{"tunnel"') && tunnelFrameSchema.safeParse(parseJson(line)).data;
        if (frame && frame.tunnel === 'open') {
          if (frame.version !== PROTOCOL_VERSION)
            throw new Error(`it speaks version ${frame.version} of baton's protocol. ${UPDATE}`);
          isOpen = true;
        }
        // A link that drops can leave half a line.
        if (isOpen && line.endsWith('}')) yield frame || line;
      }
      this.#failure ??= await this.#whyEnded();
    } catch (error) {
      this.#failure ??= messageOf(error);
    } finally {
      this.close();
    }
    throw new UnreachableError(`Cannot reach ${this.#name}: ${oneLine(this.#failure, 400)}`);
  }

  close(failure?: string): void {
    this.#failure ??= failure;
    if (!openTunnels.delete(this)) return;
    const { stdin, stdout, stderr, pid } = this.#child;
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    this.#child.unref();
    try {
      if (pid && this.#child.exitCode === null) process.kill(-pid, 'SIGTERM');
    } catch {
      // It has just ended by itself.
    }
  }

  async #whyEnded(): Promise<string> {
    const exit = await Promise.race([this.#exited, sleep(LAST_WORDS_MS, 'the connection closed.')]);
    if (this.#stderr.includes("unknown option '--stdio'")) return `its baton is too old. ${UPDATE}`;
    const said = this.#stderr.trim().split('\n').at(-1);
    if (this.#child.exitCode === 127)
      return `${said || exit} (baton must be on the PATH that the launcher gets there)`;
    if (said && /Permission denied \(|Host key verification/.test(said))
      return `${said} The launcher must log in without asking anything: try it in a shell.`;
    return said || exit;
  }
}
