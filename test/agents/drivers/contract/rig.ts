import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import type { Allowance } from '../../../../src/protocol/allowance.ts';
import type {
  ApprovalRequest,
  DriverConnection,
  Driver,
  DriverListener,
  DriverTerms,
} from '../../../../src/protocol/driver.ts';
import type { ToolCall } from '../../../../src/protocol/transcript.ts';
import { anyLeft } from '../../../../src/system/process/signals.ts';
import { type Script, startModel } from '../../../support/model-server.ts';
import { configurePeers } from '../../../support/peer-setup.ts';
import { createSandbox } from '../../../support/sandbox.ts';
import { keepRecording, recordingOf } from './recording.ts';

/** `run` uses the real agents on PATH, and `record` also rewrites the recordings from them. */
const MODE = process.env.REAL_AGENTS;
export const REAL = MODE !== undefined;

type ModelCall = { name: string; args: unknown };

/** What the contract needs to know about one agent. */
export interface Subject {
  /** Its executable, and its folder in test/fixtures/streams. */
  command: string;
  driver: Driver;
  args?: string[];
  /** Added to the real agent's environment, as to shorten its retries. */
  env?: Record<string, string>;
  /** How its model calls for a shell command, and for a new file at an absolute path. */
  shell(command: string): ModelCall;
  write(path: string, content: string): ModelCall;
  /** False if it has no way to ask for approval. */
  asks: boolean;
  /** baton cannot take its tools away. */
  refusesReadOnly?: boolean;
}

export interface Fault {
  fault: 'noise' | 'mute' | 'crash' | 'freeze';
  /** It crashes or freezes after the first line that holds this. */
  faultAt?: string;
}

export function findProgram(command: string) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, command)).find((path) => existsSync(path));
}

/** A driver in a temporary home, before either the real agent and `script`, or the recording of that. */
export async function createRig(subject: Subject, recording: string, script: Script, fault?: Fault) {
  const sandbox = createSandbox();
  const { root, workspace } = sandbox;
  const real = REAL && !fault;
  const model = await startModel(script);
  configurePeers(sandbox, model.url, [workspace]);
  const standIn = pathToFileURL(join(import.meta.dirname, real ? 'tap.mjs' : 'replay.mjs'));
  sandbox.standIn(subject.command, `import(${JSON.stringify(standIn)});`);

  const pids = sandbox.write(join(root, 'pids'), '');
  const names: string[] = [];
  const connections: DriverConnection[] = [];
  const { heard, listener } = createListener();

  onTestFinished(async ({ task }) => {
    await Promise.all(connections.map((connection) => connection.close()));
    model.stop();
    // An orphan that has ended still counts until the system collects it.
    for (const pid of readFileSync(pids, 'utf8').split('\n').filter(Boolean))
      await vi.waitFor(async () => expect(await anyLeft(Number(pid)), 'a process is left').toBe(false), 5000);
    if (!real || MODE !== 'record' || task.result?.state === 'fail') return;
    for (const name of names.filter((each) => existsSync(join(root, each))))
      keepRecording(join(root, name), recordingOf(subject.command, name), root, model.url);
  });

  async function connect(terms: Partial<DriverTerms> = {}, signal = new AbortController().signal) {
    const name = names.length === 0 ? recording : `${recording}-${names.length + 1}`;
    names.push(name);
    const stream = real ? join(root, name) : recordingOf(subject.command, name);
    const STAND_IN = JSON.stringify({ program: findProgram(subject.command), stream, pids, root, ...fault });
    const { command, args } = subject;
    const env = { ...sandbox.env, ...subject.env, STAND_IN };
    const connection = await subject.driver.connect(
      { command, args, workspace, env, approval: 'prompt', readOnly: false, mcpServers: [], ...terms },
      listener,
      signal,
    );
    connections.push(connection);
    const ask = (text: string, interrupt = new AbortController().signal) =>
      connection.turn(text, () => heard.taken.push(text), interrupt);
    return { connection, ask };
  }

  return { sandbox, model, heard, listener, connect };
}

function createListener() {
  const heard = {
    session: '',
    deltas: [] as string[],
    text: '',
    reasoning: '',
    taken: [] as string[],
    calls: [] as ToolCall[],
    results: [] as Parameters<DriverListener['callEnd']>[0][],
    questions: [] as ApprovalRequest[],
    usage: [] as Parameters<DriverListener['usage']>[0][],
    allowance: undefined as Allowance | undefined,
    waits: [] as string[],
    warnings: [] as string[],
    losses: [] as string[],
    /** How the next questions are answered. */
    allow: true,
  };
  const listener: DriverListener = {
    session: (id) => (heard.session = id),
    delta(channel, text) {
      heard[channel] += text;
      if (channel === 'text') heard.deltas.push(text);
    },
    messageEnd() {},
    callStart: (call) => heard.calls.push(call),
    callEnd: (result) => heard.results.push(result),
    async approve(request) {
      heard.questions.push(request);
      return heard.allow ? { allowed: true } : { allowed: false, reason: 'The user said no.' };
    },
    usage: (usage) => heard.usage.push(usage),
    allowance: (allowance) => (heard.allowance = allowance),
    model() {},
    waiting: (detail) => detail && heard.waits.push(detail),
    warn: (text) => heard.warnings.push(text),
    lost: (reason) => heard.losses.push(reason),
  };
  return { heard, listener };
}
