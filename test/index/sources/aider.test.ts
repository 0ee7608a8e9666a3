import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSession } from '../../../src/index/read-session.ts';
import { aiderReader } from '../../../src/index/sources/aider/reader.ts';
import { claudeChat, createStores } from '../stores.ts';

const RECORDED = readFileSync(
  new URL('../../fixtures/aider-crush/aider-history.txt', import.meta.url),
  'utf8',
);
const HEADING = '\n# aider chat started at 2026-03-01 10:00:00\n\n';
const typed = (text) => `\n${text.replaceAll(/^(.*)$/gm, '#### $1  ')}\n`;
const reply = (text) => `\n${text}\n\n`;
const note = (text) => `> ${text}  \n`;

function createHistory(text) {
  const stores = createStores();
  const write = (contents) => stores.write(join(stores.workspace, '.aider.chat.history.md'), contents);
  const path = write(text);
  const sessions = () => stores.readAll(aiderReader, { workspaces: [stores.workspace] });
  return { ...stores, path, rewrite: write, sessions };
}

test.each([
  ['as it wrote it', (text) => text],
  ['with CRLF and a byte order mark', (text) => `\ufeff${text.trimStart().replaceAll('\n', '\r\n')}`],
  ['with no-break spaces', (text) => text.replaceAll(' ', '\u00a0')],
  ['with a space on its blank lines', (text) => text.replaceAll(/^\n(?=#### [/IRW][^h]|> Tokens)/gm, ' \n')],
  ['with its trailing spaces trimmed', (text) => text.replaceAll(/ +$/gm, '')],
])('reads what the real Aider recorded, %s', (_, save) => {
  const { sessions, workspace } = createHistory(save(RECORDED));
  const [first, second] = sessions();
  expect(first.lines).toEqual([
    'user: Rename price to amountDue.\n\nKeep the rounding.',
    expect.stringMatching(
      /^assistant: I will rename it.\n\n#### Why\n\n> A price is an amount.\n.*REPLACE\n```$/s,
    ),
    'tool: src/cart.js',
    'user: /ask What does an empty cart cost?',
    'assistant: An empty cart totals zero.',
  ]);
  expect(first.usage).toMatchObject([
    { model: 'openai/gpt-4o', inputTokens: 2700, outputTokens: 20, cost: 0.0071 },
    { inputTokens: 413, cost: 0.0012 },
  ]);
  expect(second).toMatchObject({
    workspace,
    lines: ['user: Is shipping counted?', 'assistant: Shipping is not counted.'],
  });
});

test("tells Aider's own text from the user's and the model's", () => {
  const answer = 'Steps:\n\n#### One  \n\n> Mind this  \n\nDone.';
  const [{ lines, usage }] = createHistory(
    HEADING +
      typed('/map') +
      note('Here are summaries\n\nsrc/a.js:\n#### in a file') +
      typed('/help undo') +
      typed('# Question: undo\n\n# Relevant docs:') +
      reply(`<thinking-content-7bbe>\nHmm\n</thinking-content-7bbe>\n\n${answer}`) +
      note(
        'Tokens: 15k sent, 2.0k cache write, 9.5k cache hit, 1,200 received.\nCost: $0.03 message, $0.03 session.',
      ) +
      typed('Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip all [Yes]: all') +
      typed('/etc/hosts is wrong') +
      note('Invalid command: /etc/hosts') +
      typed('/tmp'),
  ).sessions();
  expect(lines).toEqual(['user: /help undo', `assistant: ${answer}`, 'user: /etc/hosts is wrong']);
  expect(usage).toMatchObject([
    { inputTokens: 15_000, cacheWriteTokens: 2000, cachedTokens: 9500, outputTokens: 1200, cost: 0.03 },
  ]);
});

test('ids outlast later sessions and the removal of earlier ones, and differ within one second', () => {
  const { sessions, rewrite } = createHistory(RECORDED);
  const [, { id }] = sessions();
  rewrite(RECORDED.slice(RECORDED.lastIndexOf('# aider chat')) + HEADING + typed('a') + HEADING + typed('b'));
  const ids = sessions().map((session) => session.id);
  expect([ids[0], new Set(ids).size]).toEqual([id, 3]);
});

test('keeps what was written after the file was emptied, and names a file that is something else', () => {
  expect(createHistory(typed('go on') + reply('Done.')).sessions()[0].lines).toEqual([
    'user: go on',
    'assistant: Done.',
  ]);
  const { refresh, workspace, path } = createHistory('something else');
  expect(refresh({ cwd: workspace }).problems).toEqual([
    { source: path, reason: expect.stringContaining('not an Aider') },
  ]);
});

test('is found from a folder beneath it, then from anywhere, and only a session that grew is read again', () => {
  const { refresh, workspace, path, ids, db, paths, env, readers } = createHistory(RECORDED);
  expect(refresh().sessions).toBe(0);
  expect(refresh({ cwd: join(workspace, 'src') }).sessions).toBe(2);
  appendFileSync(path, typed('And wombats?'));
  expect(refresh().updated).toBe(1);
  const ref = { agent: 'aider', id: ids('wombats')[0] };
  expect(readSession(db, ref, {}, { readers, paths, env })).toMatchObject({
    origin: 'source',
    location: path,
  });
});

test("once Aider has run on the machine, one refresh finds it in another agent's workspace", () => {
  const { refresh, writeClaude, workspace, home } = createHistory(RECORDED);
  mkdirSync(join(home, '.aider'));
  writeClaude('one', claudeChat(['hello'], { cwd: workspace }));
  expect(refresh().sessions).toBe(3);
});

test('follows AIDER_CHAT_HISTORY_FILE', () => {
  const { refresh, env, write, root } = createStores();
  env.AIDER_CHAT_HISTORY_FILE = write(join(root, 'chats.md'), RECORDED);
  expect(refresh().sessions).toBe(2);
});
