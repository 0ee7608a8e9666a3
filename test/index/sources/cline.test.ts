import { expect, test } from 'vitest';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { planSessionTakeover } from '../../../src/session/takeover/plan.ts';
import { storesOf } from './recorded-stores.ts';

const EXTENSION = '.config/Code/User/globalStorage/saoudrizwan.claude-dev';
const message = (role, ...texts) => ({ role, content: texts.map((text) => ({ type: 'text', text })) });

test("reads a session that Cline's CLI recorded", async () => {
  const stores = storesOf('cline');
  stores.copyRecorded();
  const [session] = stores.sessions();
  expect(session).toMatchObject({
    workspace: '/home/dev/shop',
    said: ['user: Raise the tax rate.', 'assistant: I will look.', 'assistant: The rate is now 2.'],
    results: ['run_commands ok', 'editor ok', 'read_files error'],
    usage: [{ model: 'scripted', inputTokens: 5714 }, {}, {}, {}],
  });
  stores.refresh({ readers: await loadReaders(stores) });
  expect(stores.ids('tax')).toEqual([session.id]);
});

test("reads an extension's task, with the user's words alone", async () => {
  const stores = storesOf('cline');
  stores.put(`${EXTENSION}/state/taskHistory.json`, [
    { id: '17', cwdOnTaskInitialization: '/shop', tokensIn: 5, cacheReads: 3, tokensOut: 2 },
  ]);
  stores.put(`${EXTENSION}/tasks/17/api_conversation_history.json`, [
    message('user', '<task>\nFix the build\n</task>', '<environment_details>tabs</environment_details>'),
    message(
      'assistant',
      '<thinking>Hmm</thinking>\nReading.\n<read_file>\n<path>build.xml</path>\n</read_file>',
    ),
    message('user', "[read_file for 'build.xml'] Result:", '<task>compile</task>'),
    message('assistant', '<write_to_file>\n<path>a.xml</path>\n<content>x</content>\n</write_to_file>'),
    message(
      'user',
      "[write_to_file for 'a.xml'] Result:",
      'The user denied this operation.\nThe user provided the following feedback:\n<feedback>\nNot there\n</feedback>',
    ),
    message('assistant', '<ask_followup_question>\n<question>Where?</question>\n</ask_followup_question>'),
    message('user', '[ask_followup_question] Result:', '<answer>\nIn lib\n</answer>'),
  ]);
  expect(stores.sessions()).toMatchObject([
    {
      workspace: '/shop',
      said: [
        'user: Fix the build',
        'assistant: Reading.',
        'user: Not there',
        'assistant: Where?',
        'user: In lib',
      ],
      results: ['read_file ok', 'write_to_file error'],
      usage: [{ inputTokens: 8, outputTokens: 2 }],
    },
  ]);
  stores.refresh({ readers: await loadReaders(stores) });
  const plan = planSessionTakeover({ agent: 'cline', id: '17' }, stores.search('build'), '/');
  expect(plan).toEqual({ type: 'not-resumable', message: expect.stringContaining('only the editor can') });
});
