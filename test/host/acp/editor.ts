import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { PassThrough, Readable, Writable } from 'node:stream';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';

type Frame = ReturnType<typeof JSON.parse>;

const schema = createRequire(import.meta.url)('@agentclientprotocol/sdk/schema/v1/schema.json');
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, 'acp');

/** The schema's top level lets any frame pass as an extension, so each is held to its own method's definition. */
function problemsOf(frame, requested: string | undefined) {
  if (frame.jsonrpc !== '2.0') return [{ frame }];
  const method = frame.method ?? requested;
  const ending = frame.method ? /(Request|Notification)$/ : /Response$/;
  const name = frame.error
    ? 'Error'
    : Object.keys(schema.$defs).find((key) => schema.$defs[key]['x-method'] === method && ending.test(key));
  const isValid = ajv.validate(`acp#/$defs/${name}`, frame.error ?? frame.params ?? frame.result);
  return isValid ? [] : [{ frame, errors: ajv.errorsText() }];
}

/** The SDK's client on the built `baton acp`. When the test ends, every line that baton wrote must fit the schema. */
export async function openEditor(sandbox: Sandbox, args: string[] = [], clientCapabilities = {}) {
  // An editor may start it anywhere.
  const child = sandbox.run(['acp', ...args], { stdin: 'pipe', cwd: sandbox.root });
  const [sent, received] = [new PassThrough(), new PassThrough()];
  const requested = new Map();
  const lines: string[] = [];
  createInterface(sent).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    if (method) requested.set(id, method);
    child.stdin!.write(`${line}\n`);
  });
  createInterface(child.stdout!)
    .on('line', (line) => (lines.push(line), received.write(`${line}\n`)))
    .on('close', () => received.end());
  const frames = () => lines.map((line) => JSON.parse(line));
  onTestFinished(() =>
    expect(frames().flatMap((frame) => problemsOf(frame, requested.get(frame.id)))).toEqual([]),
  );

  const dialogs: Frame[] = [];
  const hold = ({ params, signal }) =>
    new Promise<never>((respond, fail) => dialogs.push({ ...params, signal, respond, fail }));
  const { agent } = client({ name: 'editor' })
    .onRequest('session/request_permission', hold)
    .onRequest('elicitation/create', hold)
    .onNotification('session/update', () => {})
    .connect(ndJsonStream(Writable.toWeb(sent), Readable.toWeb(received)));
  const initialized = await agent.request('initialize', { protocolVersion: 1, clientCapabilities });

  const updates = (kind?: string) =>
    frames()
      .flatMap(({ params }) => params?.update ?? [])
      .filter(({ sessionUpdate }) => !kind || sessionUpdate === kind);
  const thread = (sessionId: string) => ({
    sessionId,
    prompt: async (prompt) =>
      (
        await agent.request('session/prompt', {
          sessionId,
          prompt: typeof prompt === 'string' ? [{ type: 'text', text: prompt }] : prompt,
        })
      ).stopReason,
    cancel: () => agent.notify('session/cancel', { sessionId }),
  });
  const cwd = sandbox.workspace;

  return {
    agent,
    child,
    initialized,
    frames,
    updates,
    text: (kind = 'agent_message_chunk') =>
      updates(kind)
        .map(({ content }) => content.text ?? '')
        .join(''),
    async start(mcpServers: Frame[] = []) {
      const response = await agent.request('session/new', { cwd, mcpServers });
      return { ...response, ...thread(response.sessionId) };
    },
    async load(sessionId: string, method = 'session/load') {
      await agent.request(method, { sessionId, cwd, mcpServers: [] });
      return thread(sessionId);
    },
    /** The next permission request or form. */
    async dialog() {
      await expect.poll(() => dialogs.length).toBeGreaterThan(0);
      const dialog = dialogs.shift();
      return {
        ...dialog,
        pick: (optionId) => dialog.respond({ outcome: { outcome: 'selected', optionId } }),
      };
    },
    async quit() {
      child.stdin!.end();
      return child;
    },
  };
}
