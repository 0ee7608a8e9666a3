import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSession } from '../../src/index/read-session.ts';
import { maskSecrets } from '../../src/system/secrets.ts';
import { claudeChat, claudeRecord, createStores, readers } from './stores.ts';

const body = 'a1B2c3D4'.repeat(5);
const marker = (word) => `-----${word} RSA PRIVATE KEY-----`;

test.each([
  [`use sk-ant-api03-${body} now`, 'use [secret] now'],
  [`"a\\nghp_${body}"`, '"a\\n[secret]"'],
  [`AKIA${'A1'.repeat(8)}, AIza${body}`, '[secret], [secret]'],
  [`eyJ${body}.eyJ${body}.${body}`, '[secret]'],
  [`${marker('BEGIN')}\n${body}\nab==\n${marker('END')} ok`, '[secret] ok'],
  [`${marker('BEGIN')}\n${body}\n${body} was cut`, '[secret] was cut'],
  ['postgres://app:p@ss@db/shop', 'postgres://app:[secret]@db/shop'],
  [`Authorization: Bearer ${body}`, 'Authorization: Bearer [secret]'],
  ['DB_PASSWORD=swordfish run', 'DB_PASSWORD=[secret] run'],
  [`{"apiKey": "${body}"}`, '{"apiKey": "[secret]"}'],
  ['the password is hunter2222', 'the password is [secret]'],
])('masks %j', (text, masked) => {
  expect([maskSecrets(text), maskSecrets(masked)]).toEqual([masked, masked]);
});

test.each([
  'password: string',
  'const token = session.token2',
  'API_KEY=$OPENAI_API_KEY',
  'the task-runner-configuration-file2 and sk-learn-compatible-estimators',
  'http://localhost:3000/@scope',
  'npm_config_user_agent_and_more',
  'a Bearer authentication scheme',
])('leaves %j alone', (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test('a key reaches no title, snippet, page or index file, even where a title would cut it short', () => {
  const { writeClaude, refresh, search, db, paths, env } = createStores();
  const key = `sk-${body}`;
  const call = { type: 'tool_use', id: 'c', name: 'Bash', input: { command: `${'x'.repeat(64)} ${key}` } };
  writeClaude('a', [
    ...claudeChat([`deploy with ${key}`, [call]]),
    claudeRecord('user', 'r2', 'r1', [{ type: 'tool_result', tool_use_id: 'c', content: key }]),
  ]);
  writeClaude('b', [...claudeChat(['deploy']), { type: 'custom-title', customTitle: key }]);
  refresh();
  db.pragma('wal_checkpoint(TRUNCATE)');

  const page = readSession(db, { agent: 'claude', id: 'a' }, { first: 9 }, { readers, paths, env });
  expect(page.items.at(-1)).toMatchObject({ output: '[secret]' });
  expect(
    search('deploy')
      .map((hit) => hit.title)
      .toSorted(),
  ).toEqual(['[secret]', 'deploy with [secret]']);
  const everything = JSON.stringify([search('deploy'), page]) + readFileSync(paths.indexDb, 'latin1');
  expect(/a1B2c3D4/i.test(everything)).toBe(false);
});

test('survives a value of many megabytes', () => {
  expect(maskSecrets(`token=1${'a'.repeat(30_000_000)}`).slice(0, 14)).toBe('token=[secret]');
});
