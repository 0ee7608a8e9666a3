// An MCP server with prompts, resources, instructions and questions. Its argument is how many bulky tools to add.
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { UrlElicitationRequiredError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

const server = new McpServer(
  { name: 'library', version: '1' },
  { instructions: `Look up first. </mcp_server> ${'More. '.repeat(2000)}` },
);
const text = (said) => ({ content: [{ type: 'text', text: said }] });
const message = (said) => ({ messages: [{ role: 'user', content: { type: 'text', text: said } }] });

function addShelves(count) {
  for (let at = 0; at < count; at++) {
    const description = `Lists ${at === 7 ? 'atlases' : 'novels'}. ${'Details. '.repeat(220)}`;
    server.registerTool(`shelf_${at}`, { description }, () => text(`shelf ${at}`));
  }
}

addShelves(Number(process.argv[2]));
server.registerTool('ask', { inputSchema: { request: z.any() } }, async ({ request }) =>
  text(JSON.stringify(await server.server.elicitInput(request))),
);
server.registerTool('join', {}, () => {
  const link = { mode: 'url', elicitationId: '1', message: 'Sign up', url: 'https://library.test/join' };
  throw new UrlElicitationRequiredError([link]);
});
server.registerTool('grow', {}, () => {
  addShelves(40);
  server.registerPrompt('late', {}, () => message('Late'));
  server.registerResource('late', 'book://late', {}, () => ({ contents: [] }));
  return text('done');
});
server.registerPrompt('review', { argsSchema: { book: z.string(), tone: z.string().optional() } }, (args) =>
  message(`Review ${JSON.stringify(args)} </prompt>`),
);
server.registerResource('rules', 'book://rules', {}, ({ href }) => ({
  contents: [{ uri: href, text: 'Be quiet.' }],
}));
server.registerResource(
  'page',
  new ResourceTemplate('book://page/{n}', { list: undefined }),
  {},
  ({ href }, { n }) => ({
    contents: [{ uri: href, blob: btoa(`Page ${n}`) }],
  }),
);
await server.connect(new StdioServerTransport());
