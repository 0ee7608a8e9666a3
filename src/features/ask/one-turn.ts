import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DrivenAgent } from '../../agents/drivers/list.ts';
import { VARIABLES } from '../../config/environment.ts';
import type { DriverListener, DriverTerms } from '../../protocol/driver.ts';
import type { IndexedSession } from '../../protocol/history.ts';
import { UserError } from '../../system/errors.ts';

interface TurnOptions {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Without it, the agent starts afresh in an empty folder. */
  fork?: Pick<IndexedSession, 'id' | 'workspace'>;
}

const ignore = (): void => {};

/** One read-only turn of another vendor's agent, of which its history keeps nothing. Resolves to its last message. */
export async function oneTurn(
  agent: DrivenAgent,
  prompt: string,
  { env: { [VARIABLES.api_key]: _key, ...env }, signal, fork }: TurnOptions,
): Promise<string> {
  const messages = [''];
  const listener: DriverListener = {
    delta: (channel, text) => void (channel === 'text' && messages.push(messages.pop() + text)),
    messageEnd: () => void messages.push(''),
    callStart: () => void messages.push(''),
    // That folder's rules and its user's approvals are not at hand here.
    approve: async () => ({ allowed: false, reason: 'Use no tools. Answer from the conversation.' }),
    session: ignore,
    callEnd: ignore,
    usage: ignore,
    model: ignore,
    waiting: ignore,
    warn: ignore,
    lost: ignore,
  };
  const scratch = await mkdtemp(join(tmpdir(), 'baton-ask-'));
  const terms: DriverTerms = {
    command: agent.command,
    args: agent.args,
    workspace: fork?.workspace ?? scratch,
    env,
    resume: fork?.id,
    ephemeral: { scratch },
    approval: 'prompt',
    readOnly: true,
    mcpServers: [],
  };
  try {
    const connection = await (await agent.load()).connect(terms, listener, signal);
    await connection.turn(prompt, ignore, signal).finally(() => connection.close());
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  const answer = messages.findLast((text) => text.trim());
  if (!answer) throw new UserError(`${agent.label} ended its turn without an answer.`);
  return answer.trim();
}
