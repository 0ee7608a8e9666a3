import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../system/errors.ts';
import type { Feature } from '../protocol/feature.ts';
import { clipMiddle, plural, tagged } from '../system/text.ts';
import type { Environment } from '../system/process/group.ts';
import { KEEP } from '../system/process/marks.ts';
import { describeExit } from '../tools/shell/command.ts';
import { Shell } from '../tools/shell/shell.ts';
import { titled } from '../tools/title.ts';
import type { SessionParts } from '../session/engine.ts';

const LIVE_TAIL = 2000;
/** The model is told of this many of the latest commands, in this many characters each. */
const MAX_REPORTS = 10;
const MAX_REPORT = 8000;

/**
 * Runs `$BATON_LINE` in the user's shell. bash and zsh read aliases and functions only when interactive, and then
 * need their start-up chatter hidden and SIGTERM heeded. The marker outlives a start-up file that ends in
 * `exec tmux` or the like, and the line is then run without that file.
 */
const IN_OWN_SHELL = `
[ -x "$SHELL" ] || SHELL=$(command -v bash || echo /bin/sh)
case \${SHELL##*/} in
  bash | zsh)
    marker=$(mktemp) || exit
    "$SHELL" -ic 'command rm -f "$1"; builtin cd "$2"; set --; trap "exit 143" TERM; exec >&4 2>&4 4>&-; eval "$BATON_LINE"' \\
      "\${SHELL##*/}" "$marker" "$PWD" 4>&1 >/dev/null 2>&1
    code=$?
    [ -e "$marker" ] || exit $code
    rm -f "$marker" ;;
  false | nologin) SHELL=/bin/sh ;;
esac
exec "$SHELL" -c "$BATON_LINE"
`;

/** `!command`. It needs no approval, since the user wrote it, and the model hears of it with their next message. */
export function userShellFeature({ host, transcript }: SessionParts, env: Environment): Feature {
  const shell = new Shell({ ...env, ...KEEP });
  const untold = host.slot('user-shell', z.array(z.string()));

  async function execute(script: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const command = shell.start(IN_OWN_SHELL, host.info.workspace, { BATON_LINE: script });
    const callId = randomUUID();
    const call = {
      id: callId,
      name: 'bash',
      args: { command: script, byUser: true },
      title: titled(script, undefined),
    };
    host.emit({ type: 'tool-start', call });
    command.onOutput = () => host.emit({ type: 'tool-progress', callId, tail: command.tail(LIVE_TAIL) });
    const stop = (): void => void command.group.stop();
    signal.addEventListener('abort', stop);
    const exit = await command.ended;
    signal.removeEventListener('abort', stop);

    const output = command.read();
    const status = signal.aborted ? 'interrupted' : exit.code === 0 ? 'ok' : 'error';
    const ending = signal.aborted ? 'stopped by the user' : describeExit(exit);
    const title = titled(script, status === 'error' ? ending : undefined);
    const report = tagged('user-command', clipMiddle(`$ ${script}\n${output}`, MAX_REPORT), { ending });
    host.atomically(() => {
      // No reply made this call, so requests leave its result out.
      transcript.append({
        type: 'tool',
        callId,
        name: 'bash',
        title,
        status,
        output,
        metadata: { byUser: true },
      });
      untold.set([...(untold.get() ?? []), report].slice(-MAX_REPORTS));
    });
  }

  function run(script: string): Promise<void> {
    if (script === '') throw new UserError('Type a command after it, as in !git status.');
    return host.exclusively('running your command', (signal) => execute(script, signal));
  }

  return {
    commands: () => [
      { name: 'shell', argument: '<command>', summary: 'Run a command yourself, as !command does', run },
    ],
    async beforeTurn() {
      const reports = untold.get() ?? [];
      if (reports.length === 0) return undefined;
      return {
        title: `Shared the output of ${plural(reports.length, 'command')}`,
        text: `Before this message, the user ran in their shell:\n${reports.join('\n')}`,
        // More commands may have run by then.
        onDelivered: () => untold.set((untold.get() ?? []).filter((report) => !reports.includes(report))),
      };
    },
    close: () => shell.stopAll(),
  };
}
