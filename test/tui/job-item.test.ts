import { expect, test } from 'vitest';
import { renderItem } from '../../src/tui/text/item.ts';

test('a command that became a job shows its title, without the advice for the model', () => {
  const item = {
    type: 'tool',
    name: 'bash',
    status: 'ok',
    title: 'serve · started job-1',
    output: 'See its log.',
  };
  expect(renderItem(item as never, 80)).toHaveLength(2);
  expect(renderItem({ ...item, metadata: { jobId: 'job-1' } } as never, 80)).toEqual([
    expect.stringContaining('started job-1'),
  ]);
});
