// An MCP server that lists one tool to a page. Run as a program, it speaks over stdio.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const text = (said) => ({ content: [{ type: 'text', text: String(said) }] });
const image = (hex) => ({
  type: 'image',
  mimeType: 'image/jpeg',
  data: Buffer.from(hex, 'hex').toString('base64'),
});

export function sampleServer() {
  const server = new Server(
    { name: 'sample', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  );
  let cancelled = 0;
  const tools = {
    pid: () => text(process.pid),
    echo: (args) => text(JSON.stringify(args)),
    variable: ({ name }) => text(process.env[name]),
    pictures: () => ({ content: [image('89504e470d0a1a0a'), image('00')] }),
    weather: () => ({ content: [], structuredContent: { degrees: 3 } }),
    refuse: () => ({ ...text('No such order'), isError: true }),
    flood: () => text('line\n'.repeat(50_000)),
    cancelled: () => text(cancelled),
    hang: (_, { signal }) => new Promise(() => signal.addEventListener('abort', () => cancelled++)),
    crash: () => new Promise(() => process.stderr.write('out of cheese\n', () => process.exit(3))),
    async grow() {
      tools.grown = () => text('new');
      await server.sendToolListChanged();
      return text('done');
    },
  };
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const names = Object.keys(tools);
    const at = Number(params?.cursor ?? 0);
    const tool = { name: names[at], inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } };
    return { tools: [tool], nextCursor: at + 1 < names.length ? String(at + 1) : undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    tools[params.name](params.arguments, extra),
  );
  return server;
}

if (process.argv[2] === 'stdio') {
  console.log('A banner that is no message');
  await sampleServer().connect(new StdioServerTransport());
}
