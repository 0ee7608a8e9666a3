import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandSchema } from '../../src/protocol/command.ts';
import { eventSchema } from '../../src/protocol/event.ts';

const page = readFileSync(new URL('../../docs/reference/events.md', import.meta.url), 'utf8');

/** The names in the first two columns of the table with this heading. */
function documented(heading) {
  const table = page.split('\n\n').find((block) => block.startsWith(`| ${heading} `));
  const rows = table.trim().split('\n').slice(2);
  return rows
    .map((row) =>
      row
        .split('|')
        .slice(1, 3)
        .join(' ')
        .match(/[\w-]+/g)
        .join(' '),
    )
    .toSorted();
}

test.each([
  ['Type', eventSchema],
  ['Command', commandSchema],
])('the %s table of the events page lists every kind, with its fields', (heading, schema) => {
  const actual = schema.options.map(({ shape: { type, ...fields } }) =>
    [type.value, ...Object.keys(fields)].join(' '),
  );
  expect(documented(heading)).toEqual(actual.toSorted());
});
