import type { SessionFlags, SessionTarget } from './target.ts';

type RunFlags = Pick<SessionFlags, 'allow' | 'deny' | 'appendSystemPrompt' | 'mcpServers'>;

/** The flags that last for a run. Clients carry them from host to host, and `KeptFlags` stores those that hold no key. */
export function runFlags({
  allow,
  deny,
  appendSystemPrompt,
  mcpServers,
}: SessionFlags): RunFlags | undefined {
  return allow || deny || appendSystemPrompt || mcpServers
    ? { allow, deny, appendSystemPrompt, mcpServers }
    : undefined;
}

/** Takes them along to a session that the user goes on to. */
export function withRunFlags(target: SessionTarget, from: SessionFlags = {}): SessionTarget {
  const carried = runFlags(from);
  return carried ? { ...target, flags: { ...target.flags, ...carried }, carriesFlags: true } : target;
}
