import { mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { JsonProcess } from '../../agents/drivers/json-process.ts';
import { codexHome } from '../../config/agent-homes.ts';
import type { Launch } from '../../protocol/history.ts';
import type { Brief, HandOff } from '../../registry/descriptor.ts';
import { UserError } from '../../system/errors.ts';
import { fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import { CARRY_ON } from './first-prompts.ts';
import { PLAIN_ID } from './plan.ts';

const IMPORT_SECONDS = 60;

/**
 * Codex's importer of Claude Code sessions makes real turns of the brief. It never gets an original transcript:
 * it would replay rewound turns and secrets, and lose the messages typed during a turn and the ends of output.
 */
export const codexHandOff: HandOff = async (brief, { command, cwd, folder, ...machine }) => {
  // It imports only from ~/.claude, so it gets a home of its own. Version managers find their files through the links.
  const home = join(folder, 'home');
  const path = join(home, '.claude/projects/baton/brief.jsonl');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, asClaudeTranscript(brief, cwd), { mode: 0o600 });
  await mkdir(codexHome(machine), { recursive: true, mode: 0o700 });
  const names = (await readdir(machine.paths.home)).filter((name) => name !== '.claude');
  await Promise.all(names.map((name) => symlink(join(machine.paths.home, name), join(home, name))));

  const env = { ...machine.env, HOME: home, CODEX_HOME: codexHome(machine) };
  const thread = await importThread(path, brief.title, { command, args: ['app-server'], cwd }, env);
  await rm(home, { recursive: true });
  return { args: ['resume', thread, CARRY_ON] };
};

function asClaudeTranscript({ turns }: Brief, cwd: string): string {
  const timestamp = new Date();
  return turns
    .map(
      ({ role, text }) =>
        `${JSON.stringify({ type: role, cwd, timestamp, message: { role, content: text } })}\n`,
    )
    .join('');
}

/** Gives the id of the new thread. Only that session is named, so no setting is imported. */
async function importThread(
  path: string,
  name: string,
  launch: Launch,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const thread = Promise.withResolvers<string>();
  const fail = (reason: unknown): void =>
    thread.reject(
      new UserError(
        `Codex could not import the conversation: ${stringOf(reason) ?? 'it gave no reason'}\nUpdate Codex, or continue it in baton and type /handoff codex.`,
      ),
    );
  const details = { sessions: [{ path, cwd: launch.cwd }] };
  const migrationItems = [{ itemType: 'SESSIONS', description: 'A hand-off from baton', details }];
  let threadId = '';
  const server: JsonProcess = new JsonProcess(launch, env, {
    onLost: fail,
    onValue(value) {
      const { id, method, params, error } = fieldsOf(value);
      if (id === 'name') thread.resolve(threadId);
      else if (error) fail(fieldsOf(error).message);
      else if (id === 'initialize') {
        server.write({ method: 'initialized' });
        server.write({ id: 'import', method: 'externalAgentConfig/import', params: { migrationItems } });
      } else if (method === 'externalAgentConfig/import/completed') {
        const [result] = listOf(fieldsOf(params).itemTypeResults);
        const target = stringOf(listOf(result?.successes)[0]?.target);
        if (!target || !PLAIN_ID.test(target)) return fail(listOf(result?.failures)[0]?.message);
        // Codex would name it after the prompt that it is resumed with.
        threadId = target;
        server.write({ id: 'name', method: 'thread/name/set', params: { threadId, name } });
      }
    },
  });
  const timer = setTimeout(fail, IMPORT_SECONDS * 1000, `it took over ${IMPORT_SECONDS} seconds.`);
  server.write({
    id: 'initialize',
    method: 'initialize',
    params: { clientInfo: { name: 'baton', version: '0' } },
  });
  try {
    return await thread.promise;
  } finally {
    clearTimeout(timer);
    await server.stop();
  }
}
