import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, UserError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';

/** Where the browser comes back to. Its address can also be pasted, if the browser is on another machine. */
export interface Redirect {
  url: string;
  state: string;
  /** The query of the address that the browser was sent to. */
  answer: Promise<URLSearchParams>;
  /** Returns whether the address is the answer to this sign-in. */
  accept(address: string): boolean;
  close(): void;
}

export async function listenForRedirect(fixedPort: number | undefined): Promise<Redirect> {
  const state = randomUUID();
  let settle: (query: URLSearchParams) => void;
  const answer = new Promise<URLSearchParams>((resolve) => (settle = resolve));

  function accept(address: string): boolean {
    // A long address that is copied from a terminal gains line breaks.
    const query = new URLSearchParams(/\?([^#"']*)/.exec(address.replace(/\s/g, ''))?.[1]);
    const isOurs = query.get('state') === state;
    if (isOurs) settle(query);
    return isOurs;
  }

  const server = createServer((request, response) => {
    const isOurs = accept(request.url ?? '');
    response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
    response.end(
      isOurs ? 'You can close this tab and return to baton.' : 'This is not the sign-in that baton awaits.',
    );
  }).listen(fixedPort ?? 0, '127.0.0.1');
  await once(server, 'listening').catch((error: unknown) => {
    throw new UserError(
      `Cannot listen on port ${fixedPort ?? 0} (${codeOf(error)}). Free it, or change callbackPort.`,
    );
  });
  const { port } = server.address() as AddressInfo;
  // A fixed port belongs to an address that was registered by hand, and Claude Code's has this form.
  const url = `http://${fixedPort ? 'localhost' : '127.0.0.1'}:${port}/callback`;
  return { url, state, answer, accept, close: () => void server.close().unref() };
}

export function codeFrom(query: URLSearchParams): string {
  const code = query.get('code');
  if (code) return code;
  const reason = query.get('error_description') ?? query.get('error') ?? 'no code came back';
  throw new UserError(`The sign-in was refused: ${oneLine(reason, 200)}`);
}
