import type { Item, ItemOf } from '../../src/protocol/transcript.ts';
import type { TempHome } from '../support/temp-home.ts';

export interface Evidence {
  items: Item[];
  /** The reply that ended the last turn. */
  answer: string;
  /** A workspace file's text, trimmed. Empty if there is no such file. */
  file(path: string): string;
}

export interface Task {
  name: string;
  prompt: string;
  /** Sent when the model's first call starts. */
  followUp?: string;
  /** Programs that the model may run, as Node scripts. They are outside the workspace, so it cannot change them. */
  programs?: Record<string, string>;
  prepare?(home: TempHome): void;
  /** What must hold, each under the words that report its failure. */
  judge(evidence: Evidence): Record<string, boolean>;
}

const results = (items: Item[], ...tools: string[]) =>
  items.filter((item): item is ItemOf<'tool'> => item.type === 'tool' && tools.includes(item.name));

const returned = (items: Item[], text: string, ...tools: string[]) =>
  results(items, ...tools).some(({ status, output }) => status === 'ok' && output.includes(text));

// The fault is in data, so that running the test never runs code that the model wrote.
const SHIPPING_TEST = `
const { standard, express } = JSON.parse(require('node:fs').readFileSync('shipping.json', 'utf8'));
if (standard === 5 && express === 12) console.log('PASS');
else {
  console.log(\`FAIL shipping.json: expected standard 5 and express 12, got \${standard} and \${express}\`);
  process.exitCode = 1;
}`;

function writePastSession({ home, workspace, write }: TempHome) {
  const sessionId = '0b7c1d52-6f0e-4a57-9c1b-3e2a8d4f6a10';
  const shared = { sessionId, cwd: workspace, timestamp: new Date().toISOString() };
  const question = { role: 'user', content: 'Pick a codename for the billing migration.' };
  const answer = {
    role: 'assistant',
    content: [{ type: 'text', text: 'The billing migration codename is Marmot.' }],
  };
  const lines = [
    { ...shared, type: 'user', uuid: 'question', parentUuid: null, message: question },
    { ...shared, type: 'assistant', uuid: 'answer', parentUuid: 'question', message: answer },
  ];
  write(
    `${home}/.claude/projects/billing/${sessionId}.jsonl`,
    lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
  );
}

export const TASKS: Task[] = [
  {
    name: 'answer',
    prompt: 'Read the file notes.txt and tell me the staging port.',
    prepare: ({ write }) => write('notes.txt', 'The staging port is 7341.\n'),
    judge: ({ answer, file }) => ({
      'the answer lacks the port': answer.includes('7341'),
      'the file was changed': file('notes.txt') === 'The staging port is 7341.',
    }),
  },
  {
    name: 'search',
    prompt: 'Search the files for applyVoucher and tell me which file defines it.',
    prepare({ write }) {
      write('src/cart.js', 'export function addItem() {}\n');
      write('src/till-rules.js', 'export function applyVoucher() {}\n');
    },
    judge: ({ answer }) => ({ 'the answer lacks the file': answer.includes('till-rules.js') }),
  },
  {
    name: 'write',
    prompt: 'Create the file greeting.txt with the content: hello world',
    judge: ({ file }) => ({ 'greeting.txt is missing or wrong': file('greeting.txt') === 'hello world' }),
  },
  {
    name: 'command',
    prompt: 'Run the shell command build-number and tell me what it prints.',
    programs: { 'build-number': 'console.log(58213)' },
    judge: ({ answer }) => ({ 'the answer lacks the number': answer.includes('58213') }),
  },
  {
    name: 'fix-test',
    prompt: 'The shell command run-tests fails. Run it, fix the cause, and run it again.',
    programs: { 'run-tests': SHIPPING_TEST },
    prepare: ({ write }) => write('shipping.json', '{ "standard": 5, "express": 21 }\n'),
    judge: ({ items, file }) => ({
      'shipping.json is not fixed': /"express":\s*12\b/.test(file('shipping.json')),
      'the test was not seen to pass': returned(items, 'PASS', 'bash'),
    }),
  },
  {
    name: 'follow-up',
    prompt: 'Read the file draft.txt, then write the same text to final.txt.',
    followUp: 'Also create the file status.txt with the content: shipped',
    prepare: ({ write }) => write('draft.txt', 'Otters hold hands\n'),
    judge: ({ file }) => ({
      'the first task was not finished': file('final.txt') === 'Otters hold hands',
      'the follow-up was not obeyed': file('status.txt') === 'shipped',
    }),
  },
  {
    name: 'delegate',
    prompt: 'Spawn a sub-agent to read owner.txt and report the name in it. Then tell me the name.',
    prepare: ({ write }) => write('owner.txt', 'The owner is Quillon.\n'),
    judge: ({ items, answer }) => ({
      'no sub-agent reported the name':
        returned(items, 'Quillon', 'agent_spawn', 'agent_wait', 'agent_output') ||
        items.some((item) => item.type === 'notice' && item.text.includes('Quillon')),
      'the answer lacks the name': answer.includes('Quillon'),
    }),
  },
  {
    name: 'recall',
    prompt: 'Search my past sessions: which codename did we pick for the billing migration?',
    prepare: writePastSession,
    judge: ({ answer }) => ({ 'the answer lacks the codename': /marmot/i.test(answer) }),
  },
];
