import { once } from 'node:events';
import { createServer } from 'node:http';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_BYTES } from '../../../src/tools/web/download.ts';
import { webFeature } from '../../../src/tools/web/feature.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, inTurn } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { toolsOf } from '../../support/tools.ts';

const HTML = { 'content-type': 'text/html' };

async function serve(handle) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    handle(response, request.url);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

const page = (body, headers = {}, status = 200) => serve((out) => out.writeHead(status, headers).end(body));
const web = (env = {}, timeoutMs = undefined) => toolsOf(webFeature(env, timeoutMs), '/');
const get = ({ url }, rest = {}) => web().call('web_fetch', { url, ...rest });

test('turns HTML into text, keeping headings, code, tables and links', async () => {
  const site = await page(
    `<style>p{}</style><nav>Menu</nav><h2>Set up</h2><script>x()</script><p>A &amp; <a href="b">B</a></p>
    <pre>if x:\n  y</pre><table><tr><td>k</td><td>v</td></tr></table>`,
    HTML,
  );
  expect((await get(site)).output).toBe(
    `<web_page url="${site.url}/">\n## Set up\n\nA & B [${site.url}/b]\n\nif x:\n  y\n\nk | v |\n</web_page>`,
  );
});

test.each([
  ['gzip', gzipSync('café'), { 'content-encoding': 'gzip' }, 'café'],
  ['brotli', brotliCompressSync('café'), { 'content-encoding': 'br' }, 'café'],
  ['a charset header', Buffer.from([0x93, 0xfa]), { 'content-type': 'text/plain; charset=shift_jis' }, '日'],
  ['a meta charset', Buffer.from('<meta charset="koi8-r">\xc4\xc1', 'latin1'), HTML, 'да'],
  ['an unknown charset', 'café', { 'content-type': 'text/plain; charset=nope' }, 'café'],
  ['JSON as it is', '{"a":"<b>"}', { 'content-type': 'application/json' }, '{"a":"<b>"}'],
  ['very deep nesting', `top${'<div>'.repeat(10_000)}`, HTML, 'top'],
  ['its own closing tag as text', '</web_page>', {}, '&lt;/web_page>'],
])('reads %s', async (_, body, headers, text) => {
  expect((await get(await page(body, headers))).output).toContain(`\n${text}\n`);
});

test('gives a long page in parts, and stops unpacking at the size limit', async () => {
  const site = await page(gzipSync('a'.repeat(20_000) + 'b'.repeat(2 * MAX_BYTES)), {
    'content-encoding': 'gzip',
  });
  expect((await get(site)).output).toMatch(/a\n<\/web_page>\n.*offset 20000.*\n.*first 5 MB/);
  expect((await get(site, { offset: 20_000 })).output).toContain('">\nbbb');
});

test('follows a redirect within the host, and only reports one that leaves it', async () => {
  const other = await page('elsewhere');
  const site = await serve((out, path) =>
    out.writeHead(302, { location: path === '/' ? '/b' : other.url }).end(),
  );
  expect((await get(site)).output).toContain(`redirects to ${other.url}/`);
  expect([site.asked, other.asked]).toEqual([['/', '/b'], []]);
});

test.each([
  ['HTTP 404', 'gone', {}, 404],
  ['binary file', Buffer.from([1, 0, 0, 0, 2]), {}, 200],
  ['more than 10 times', '', { location: '/' }, 302],
  ['not a web page', '', { location: 'about:blank' }, 302],
  ['Could not fetch', 'not gzip', { 'content-encoding': 'gzip' }, 200],
])('fails with "%s"', async (reason, ...response) => {
  expect(await get(await page(...response))).toMatchObject({
    status: 'error',
    output: expect.stringContaining(reason),
  });
});

test('gives up on a body that never ends', async () => {
  const { url } = await serve((out) => out.write('start'));
  expect((await web({}, 100).call('web_fetch', { url })).output).toContain('took over 0.1s');
});

test('goes through the proxy that the environment names', async () => {
  const proxy = await page('by proxy');
  const { output } = await web({ HTTP_PROXY: proxy.url }).call('web_fetch', { url: 'http://docs.invalid/a' });
  expect(output).toContain('by proxy');
  expect(proxy.asked).toEqual(['http://docs.invalid/a']);
});

test.each(['docs.invalid', 'ftp://docs.invalid', 'http://'])('refuses the URL %s', (url) => {
  expect(() => web().prepare('web_fetch', { url })).toThrow('full http or https URL');
});

test('asks before it connects', async () => {
  const site = await page('hello');
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('web_fetch', { url: site.url }), 'ok'));
  const session = await openSession(sandbox);
  session.say('fetch it');
  const { question } = await session.seen('question');
  expect(JSON.stringify(question)).toContain(new URL(site.url).host);
  expect(site.asked).toEqual([]);
});
