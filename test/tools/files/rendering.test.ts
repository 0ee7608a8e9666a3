import { expect, it } from 'vitest';
import { fileFeature } from '../../../src/tools/files/feature.ts';
import { createHost } from '../../support/host.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

function toolsFor(files) {
  const workspace = createWorkspace(files);
  const context = [];
  const tools = toolsOf(
    fileFeature(createHost(), workspace, { context: async () => context, keys: () => [] }),
    workspace,
  );
  return async (name, args) => {
    const result = await tools.call(name, args);
    context.push({ type: 'tool', name, ...result }, { type: 'assistant', calls: [] });
    return result;
  };
}

const PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 5 0 R]/Count 2/MediaBox[0 0 200 200]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 35>> stream
BT /F 12 Tf 10 100 Td (Hello) Tj ET
endstream endobj
5 0 obj <</Type/Page/Parent 2 0 R>> endobj
trailer <</Root 1 0 R>>
%%EOF`;

const NOTEBOOK = JSON.stringify({
  cells: [
    { cell_type: 'markdown', source: `![](data:image/png;base64,${'QUJD'.repeat(99)})` },
    {
      cell_type: 'code',
      source: ['x = 1\n', 'plot(x)'],
      outputs: [
        { text: ['drawn\n'] },
        { data: { 'image/png': 'QUJD', 'text/plain': ['<Figure>'] } },
        { ename: 'Oops', traceback: ['\x1b[31mOops\x1b[0m'] },
      ],
    },
  ],
});

it('reads a PDF by page', async () => {
  expect(await toolsFor({ 'a.pdf': PDF })('read', { path: 'a.pdf' })).toMatchObject({
    title: 'a.pdf · 2 pages',
    output: expect.stringContaining('1\t--- Page 1 of 2 ---\n2\tHello\n3\t--- Page 2 of 2 ---\n4\t[No text'),
  });
});

it('names a damaged PDF, and shows a damaged notebook as it is', async () => {
  const call = toolsFor({ 'a.pdf': '%PDF-1.4 and no more', 'a.ipynb': '<<<<<<< HEAD' });
  expect((await call('read', { path: 'a.pdf' })).output).toContain('may be damaged');
  expect((await call('read', { path: 'a.ipynb' })).output).toBe('1\t<<<<<<< HEAD');
});

it('reads a notebook without its base64, and can then edit it', async () => {
  const call = toolsFor({ 'a.ipynb': `\ufeff${NOTEBOOK}` });
  const { output } = await call('read', { path: 'a.ipynb' });
  expect(output.replace(/^\d+\t/gm, '')).toContain(
    'x = 1\nplot(x)\n--- Output ---\ndrawn\n<Figure>\n[image/png left out]\nOops\n',
  );
  expect(output).not.toContain('QUJD');
  expect((await call('edit', { path: 'a.ipynb', old_text: 'x = 1', new_text: 'x = 2' })).status).toBe('ok');
});

it.each([
  ['a.pdf', PDF],
  ['a.ipynb', NOTEBOOK],
])('does not write what it showed over %s', async (path, content) => {
  const call = toolsFor({ [path]: content });
  const { output } = await call('read', { path });
  expect(await call('write', { path, content: output })).toMatchObject({
    status: 'error',
    output: expect.stringMatching(/not replaced|binary file/),
  });
});

it('does not send the model back to read a notebook, which would show only its cells again', async () => {
  const call = toolsFor({ 'a.IPYNB': NOTEBOOK });
  await call('read', { path: 'a.IPYNB' });
  const { output } = await call('write', { path: 'a.IPYNB', content: '{"cells":[]}' });
  expect(output).toContain('read shows only its cells');
});
