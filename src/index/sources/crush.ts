import { join, resolve } from 'node:path';
import { type Fields, fieldsOf, listOf, parseFields, parseJson, stringOf } from '../../system/fields.ts';
import { xdgDataHome } from './agent-homes.ts';
import { countOf, recordedCost } from './counts.ts';
import { describeFile } from './files.ts';
import { readJsonFile } from './json-file.ts';
import type { Reader, Source } from './reader.ts';
import { databaseSources, type StoreDatabase } from './store-database.ts';
import { TranscriptBuilder } from './transcript-builder.ts';

// A reply changes in place, and times are whole seconds, so the length counts too.
const SESSIONS = `
  SELECT id, parent_session_id, title, updated_at, prompt_tokens, completion_tokens, cost,
    (SELECT count(*) || ':' || total(octet_length(parts)) FROM messages WHERE session_id = sessions.id) AS contents
  FROM sessions`;
const MESSAGES = 'SELECT * FROM messages WHERE session_id = ? ORDER BY created_at, rowid';

const PLACEHOLDER_TITLE = /^(?:New|Untitled) Session$/;
/** What Crush sends in the user's name: a request again after a summary, and its prompt to set a project up. */
const INJECTED =
  /^(?:The previous session was interrupted because it got too long, |Analyze this codebase and create\/update \*\*|`?Please analyze this codebase and create a \*\*CRUSH)/;
/** A skill that the user picked is stored with its whole text in its place. */
const EXPANDED_SKILL = /^<loaded_skill>\s*<name>([^<]+)<\/name>.*?<\/loaded_skill>/s;

/** Each project has a database of its own, and one file lists the projects. */
export const crushReader: Reader = {
  list(context) {
    const root = context.env.CRUSH_GLOBAL_DATA || join(xdgDataHome(context), 'crush');
    const projects = describeFile(join(root, 'projects.json'), context);
    return listOf(projects && readJsonFile(projects).projects).flatMap(({ path, data_dir }) => {
      const workspace = stringOf(path);
      if (!workspace) return [];
      return databaseSources(
        resolve(workspace, stringOf(data_dir) ?? '.crush', 'crush.db'),
        context,
        (database) => database.all(SESSIONS).map((session) => toSource(session, workspace, database)),
      );
    });
  },
};

function toSource(session: Fields, workspace: string, database: StoreDatabase): Source {
  const id = String(session.id);
  const modifiedAt = countOf(session.updated_at) * 1000;
  const title = stringOf(session.title);
  const child = stringOf(session.parent_session_id) !== undefined;
  return {
    name: id,
    location: database.file.path,
    modifiedAt,
    stamp: [modifiedAt, session.contents, session.cost, title].join(':'),
    read(add, count) {
      const transcript = new TranscriptBuilder(add, modifiedAt);
      let model: string | undefined;
      let calls = 0;
      for (const message of database.rows(MESSAGES, id)) {
        addMessage(message, transcript);
        if (message.role === 'assistant') calls++;
        model = stringOf(message.model) ?? model;
      }
      transcript.flush();
      // The cost is the whole session's, with its sub-agents'. The tokens are only the last request's, so they give no estimate.
      if (!child)
        count?.({
          id,
          at: modifiedAt,
          model,
          calls,
          inputTokens: countOf(session.prompt_tokens),
          cachedTokens: 0,
          outputTokens: countOf(session.completion_tokens),
          cost: recordedCost(session.cost) ?? null,
        });
      return { id, workspace, title: PLACEHOLDER_TITLE.test(title ?? '') ? undefined : title, child };
    },
  };
}

function addMessage(message: Fields, transcript: TranscriptBuilder): void {
  const parts = listOf(parseJson(String(message.parts)));
  const dataOf = (type: string): Fields[] =>
    parts.filter((part) => part.type === type).map((part) => fieldsOf(part.data));
  const text = dataOf('text')
    .flatMap((data) => stringOf(data.text) ?? [])
    .join('\n');
  transcript.setTime(countOf(message.created_at) * 1000 || undefined);
  if (message.role === 'user' && !INJECTED.test(text))
    transcript.say('user', text.replace(EXPANDED_SKILL, '/$1'));
  if (message.role === 'assistant')
    transcript.say(message.is_summary_message ? 'summary' : 'assistant', text);
  for (const { id, name, input } of dataOf('tool_call'))
    transcript.call(String(id), stringOf(name) ?? 'tool', parseFields(String(input)) ?? {});
  for (const { tool_call_id, content, is_error } of dataOf('tool_result'))
    transcript.result(String(tool_call_id), stringOf(content) ?? '', is_error === true);
}
