import { agent, MessageTooLargeError, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { approvalModeSchema } from '../../protocol/event.ts';
import type { SessionFlags } from '../../protocol/target.ts';
import { describeFailure, UsageError, UserError } from '../../system/errors.ts';
import { EditorAgent } from './editor-agent.ts';

/** Room for the largest image that baton takes. */
const MAX_MESSAGE_MB = 128;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

export interface AcpOptions {
  input: ReadableStream<Uint8Array>;
  output: WritableStream<Uint8Array>;
  /** For every session that the editor opens. */
  flags: SessionFlags;
  env: NodeJS.ProcessEnv;
}

/** Serves the Agent Client Protocol until the input ends. */
export async function serveAcp({ input, output, flags, env }: AcpOptions): Promise<void> {
  const connection = agent({ name: 'baton' })
    .onRequest(
      'initialize',
      explained((params) => baton.initialize(params)),
    )
    .onRequest(
      'session/new',
      explained((params) => baton.create(params)),
    )
    .onRequest(
      'session/load',
      explained((params) => baton.reopen(params, { replays: true })),
    )
    .onRequest(
      'session/resume',
      explained((params) => baton.reopen(params, { replays: false })),
    )
    .onRequest(
      'session/list',
      explained((params) => baton.list(params)),
    )
    .onRequest(
      'session/set_mode',
      explained(({ sessionId, modeId }) => baton.session(sessionId).setMode(modeNamed(modeId))),
    )
    .onRequest(
      'session/prompt',
      explained(async ({ sessionId, prompt }) => ({
        stopReason: await baton.session(sessionId).prompt(prompt),
      })),
    )
    .onRequest(
      'session/close',
      explained(({ sessionId }) => baton.close(sessionId)),
    )
    .onNotification('session/cancel', ({ params }) => baton.cancel(params.sessionId))
    .connect(ndJsonStream(output, input, { maxMessageBytes: MAX_MESSAGE_MB * 2 ** 20 }));
  const { client, signal } = connection;
  const baton: EditorAgent = new EditorAgent({ client, signal, hasForms: false }, flags, env);

  await connection.closed;
  await baton.hangUp();
  if (signal.reason instanceof MessageTooLargeError)
    throw new UserError(`The editor sent a message of over ${MAX_MESSAGE_MB} MB. Attach less.`);
}

/** Editors show an error's message, which the SDK would make "Internal error". */
function explained<Params, Result>(
  handle: (params: Params) => Result | Promise<Result>,
): (request: { params: Params }) => Promise<Result> {
  return async ({ params }) => {
    try {
      return await handle(params);
    } catch (error) {
      if (error instanceof RequestError) throw error;
      throw new RequestError(
        error instanceof UsageError ? INVALID_PARAMS : INTERNAL_ERROR,
        describeFailure(error),
      );
    }
  };
}

function modeNamed(id: string): string {
  if (approvalModeSchema.safeParse(id).success) return id;
  throw new UsageError(`The modes are: ${approvalModeSchema.options.join(', ')}.`);
}
