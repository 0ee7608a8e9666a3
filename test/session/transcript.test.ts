import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Transcript } from '../../src/session/transcript.ts';
import { Store } from '../../src/store/store.ts';
import { createSandbox } from '../support/sandbox.ts';

function openTranscript(...said: string[]) {
  const { workspace } = createSandbox();
  const store = new Store(join(workspace, 'baton.db'));
  const record = store.create({ workspace, agent: 'baton' });
  onTestFinished(() => {
    record.close();
    store.close();
  });
  const transcript = new Transcript(record, () => {});
  const say = (text: string) => transcript.append({ type: 'assistant', text, calls: [] }, text);
  const context = () => transcript.context().map((item) => item.type !== 'tool' && item.text);
  said.forEach(say);
  context();
  return { record, transcript, say, context };
}

test('the context is extended without reading it all again', () => {
  const { record, say, context } = openTranscript('a', 'b', 'c');
  const reads = vi.spyOn(record.items, 'from');
  say('d');
  expect(context()).toEqual(['a', 'b', 'c', 'd']);
  expect(reads.mock.results.flatMap(({ value }) => value)).toHaveLength(2);
});

test('a summary replaces what was read before it', () => {
  const { transcript, say, context } = openTranscript('a', 'b');
  transcript.append({ type: 'summary', text: 'short', keptFrom: 'b' });
  expect(context()).toEqual(['short', 'b']);
  say('c');
  expect(context()).toEqual(['short', 'b', 'c']);
});

test('an item that was rolled back leaves the context', () => {
  const { record, say, context } = openTranscript('a');
  const change = () => {
    say('undone');
    context();
    throw new Error('the disk is full');
  };
  expect(() => record.atomically(change)).toThrow('the disk is full');
  say('b');
  expect(context()).toEqual(['a', 'b']);
});
