import { z } from 'zod';
import { locatePaths } from '../../config/paths.ts';
import { type ChildSpec, childSpecSchema } from '../../protocol/child.ts';
import { requestSchema } from '../../protocol/command.ts';
import { describeFailure, UsageError } from '../../system/errors.ts';
import { splitLines } from '../../system/lines.ts';
import { passingLine } from '../../session/passing-line.ts';
import { isFolder } from '../../system/folder.ts';
import { locate } from '../../system/locate.ts';
import { InboxThrottle } from '../headless/inbox-throttle.ts';
import { printJsonLine, serve } from '../headless/serve.ts';
import { EXIT, type SessionFlags } from '../options.ts';

/** Commands on stdin, events on stdout. The end of stdin ends it, which is how a child learns that its parent died. */
export async function rpc(flags: SessionFlags & { child?: boolean }): Promise<number> {
  const lines = splitLines(process.stdin.iterator({ destroyOnReturn: false }));
  const child = flags.child ? await readSpec((await lines.next()).value ?? '') : undefined;

  const throttle = new InboxThrottle(printJsonLine);
  // A parent takes an accepted message that is not in the inbox to have been read, so it must hear of every change.
  const emit = child ? printJsonLine : throttle.emit;

  return serve({ flags, child, emit }, async (agent) => {
    for await (const line of lines) {
      try {
        if (line.trim()) agent.send(parseLine(requestSchema, line));
      } catch (error) {
        printJsonLine(passingLine({ level: 'error', text: describeFailure(error) }));
      }
    }
    return EXIT.done;
  }).finally(throttle.flush);
}

/** The parent may be on another machine, and cannot check the workspace from there. */
async function readSpec(line: string): Promise<ChildSpec> {
  const spec = parseLine(childSpecSchema, line);
  const { absolute: workspace } = locate(spec.workspace, process.cwd(), locatePaths(process.env).home);
  if (await isFolder(workspace)) return { ...spec, workspace };
  throw new UsageError(`The workspace ${workspace} is not a folder. Create it, or change the agent's type.`);
}

function parseLine<Value>(schema: z.ZodType<Value>, line: string): Value {
  try {
    return schema.parse(JSON.parse(line));
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : 'Send one JSON object to a line.';
    throw new UsageError(`That line was not understood. ${problem}`);
  }
}
