import {
  type AnyMessage,
  client,
  type ClientContext,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { type Fields, fieldsOf, stringOf } from '../../../system/fields.ts';
import { messageOf } from '../../../system/errors.ts';

interface LinkHandlers {
  write(message: AnyMessage): void;
  onUpdate(update: Fields, sessionId: unknown): void;
  onPermission(request: RequestPermissionRequest, signal: AbortSignal): Promise<RequestPermissionResponse>;
}

export interface Link {
  agent: ClientContext;
  receive(message: Fields): void;
}

/**
 * The SDK's client, given only the messages that it expects: it logs any other, such as an update of a newer kind,
 * to the terminal. Updates go around it, which also keeps them ahead of the response that follows them.
 */
export function openLink({ write, onUpdate, onPermission }: LinkHandlers, echoesEdits = false): Link {
  const awaited = new Set<unknown>();
  const incoming = new TransformStream<AnyMessage, AnyMessage>();
  const toSdk = incoming.writable.getWriter();
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if ('method' in message && 'id' in message) awaited.add(message.id);
      write(message);
    },
  });
  const { agent } = client({ name: 'baton' })
    .onRequest('session/request_permission', ({ params, signal }) => onPermission(params, signal))
    .onRequest('fs/write_text_file', () => {
      if (!echoesEdits) throw RequestError.methodNotFound('fs/write_text_file');
      return {};
    })
    .connect({ readable: incoming.readable, writable });

  const isExpected = ({ id, method }: Fields): boolean =>
    typeof method === 'string' ? id !== undefined || method === '$/cancel_request' : awaited.delete(id);
  return {
    agent,
    receive(message) {
      const { update, sessionId } = fieldsOf(message.params);
      if (message.method === 'session/update') onUpdate(fieldsOf(update), sessionId);
      else if (isExpected(message)) toSdk.write(message as AnyMessage).catch(() => {});
    },
  };
}

/** Agents put the cause of an "Internal error" in its data. */
export function reasonOf(error: unknown): string {
  const data = error instanceof RequestError ? error.data : undefined;
  const { details, message } = fieldsOf(data);
  const cause = stringOf(details) ?? stringOf(message) ?? stringOf(data);
  const summary = messageOf(error).replace(/^Internal error: /, '');
  if (!cause || summary.includes(cause)) return summary;
  return summary === 'Internal error' ? cause : `${summary}: ${cause}`;
}
