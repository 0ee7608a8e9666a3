import { PANELS } from '../../src/tui/layout.tsx';
import { FrameBuilder } from '../../src/tui/frame.ts';
import { draftOf } from '../../src/tui/input/draft.ts';
import { createTuiStore, reduce } from '../../src/tui/store.ts';

const NOW = 100 * 86_400_000;
const ago = (seconds) => NOW - seconds * 1000;

const info = {
  id: 's',
  title: '',
  workspace: '/shop',
  agent: 'baton',
  model: 'qwen3-coder',
  approval: 'prompt',
};
const session = { type: 'session', info, items: [], earlier: 0 };
const working = { type: 'status', status: { state: 'working' } };
const usage = { type: 'usage', usage: { contextTokens: 24_000, contextWindow: 200_000 } };
const choices = (labels) => Object.entries(labels).map(([id, label]) => ({ id, label }));
const ask = (question) => ({
  type: 'question',
  question: { id: question.title, kind: 'choice', ...question },
});

const DIFF = `@@ -1,3 +1,3 @@
 export function total(items) {
-  return items.reduce((sum, item) => sum + item.price, 0);
+  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
 }`;
const approval = (more) =>
  ask({
    kind: 'approval',
    title: 'Allow edit src/cart.js?',
    choices: choices({ once: 'Yes', session: 'Yes, and allow edits', no: 'No' }),
    ...more,
  });

const message = (id, text, when) => ({ id, kind: 'user', state: 'waiting', text, when });
const inbox = {
  type: 'inbox',
  messages: [
    message('a', 'keep the old export', 'next-step'),
    message('b', 'then update the README to match', 'after-run'),
  ],
};

const work = {
  type: 'work',
  work: [
    {
      id: 'codex#1',
      kind: 'agent',
      state: 'running',
      title: 'Review shipping',
      activity: 'read README.md',
      startedAt: ago(72),
    },
    { id: 'job-1', kind: 'job', state: 'failed', title: 'npm test', startedAt: ago(30), endedAt: ago(22) },
  ],
};
const items = [
  { type: 'user', text: 'Why is the voucher refused?' },
  { type: 'assistant', text: 'The voucher expired at midnight UTC, not at local midnight.' },
];
const panel = (page, more = {}) => ({ overlay: { type: 'work', page, offset: 0, ...more } });

const members = [
  { name: 'bisect', agent: 'codex', state: 'working', activity: '$ git bisect run npm test', unread: 0 },
  { name: 'review', agent: 'claude', state: 'idle', activity: 'reported', unread: 1, endedAt: ago(5) },
].map((member) => ({ ...member, workId: `${member.name}@flaky`, startedAt: ago(95), tokens: 12_300 }));
const team = [
  {
    type: 'work',
    work: members.map(({ workId }) => ({ id: workId, kind: 'agent', member: true, state: 'running' })),
  },
  {
    type: 'team',
    team: {
      name: 'flaky',
      members,
      tasks: [
        { id: '1', subject: 'Reproduce the failure', status: 'completed', blockedBy: [] },
        { id: '2', subject: 'Find the commit', status: 'in_progress', owner: 'bisect', blockedBy: [] },
        { id: '3', subject: 'Review the fix', status: 'pending', blockedBy: ['2'] },
      ],
      progress: { completed: 1, total: 3 },
      mail: [
        { from: 'review', to: 'lead', state: 'delivered', text: 'It fails one run in five.' },
        { from: 'lead', to: 'review', state: 'queued', text: 'Wait for the commit, then read its diff.' },
      ],
      limits: {
        members: { used: 2, max: 8 },
        messages: { used: 2, max: 100 },
        turns: { used: 3, max: 50 },
        minutes: { used: 1, max: 120 },
      },
    },
  },
];

const hits = [
  ['claude', 'Fix voucher expiry', 'the voucher expired at midnight UTC'],
  ['codex', '割引を追加する', 'one voucher for each order'],
].map(([agent, title, snippet], at) => ({
  agent,
  title,
  snippet,
  id: `5de8bf6${at}`,
  workspace: '/projects/shop',
  updatedAt: ago(7200 + at * 300_000),
  resumable: true,
  highlights: [[4, 11]],
}));
const finder = (more) => ({
  overlay: {
    type: 'finder',
    query: draftOf('voucher'),
    hits,
    selected: 0,
    installed: ['baton', 'codex'],
    brokenSources: [],
    ...more,
  },
});

const commands = { type: 'commands', commands: [{ name: 'diff', summary: 'Show what has changed' }] };
const paths = ['src/cart.js', 'src/cart/', 'packages/storefront/src/checkout/cart-summary.js'];
const searching = (words) => ({
  draft: draftOf(words),
  setAside: draftOf(''),
  prompts: ['fix the cart total', 'run the tests', 'why is the cart empty\nafter a refresh?'],
});

/** Each is the events that lead to it, and what the user has done since. */
export const SCREENS = {
  'first run': [[]],
  'command list': [[commands], { draft: draftOf('/i'), completion: 1 }],
  'file list': [[], { draft: draftOf('explain @cart'), found: { query: 'cart', paths } }],
  'earlier prompts': [[], searching('cart')],
  'earlier prompts with no match': [[], searching('voucher')],
  running: [
    [
      working,
      usage,
      {
        type: 'checklist',
        todos: [
          { text: 'Fix the total', status: 'completed' },
          { text: 'Run the tests', status: 'in_progress' },
        ],
      },
      { type: 'tool-start', call: { id: 'c', name: 'bash', args: {}, title: 'npm test' } },
      { type: 'tool-progress', callId: 'c', tail: '12 passed\n' },
    ],
  ],
  'waiting list': [[working, inbox]],
  'waiting message picked': [[working, inbox], { picked: 'b' }],
  'approval with a diff': [[working, approval({ diff: DIFF })]],
  'long approval, with another waiting': [
    [
      working,
      approval({ from: 'codex#1', title: 'Allow bash?', body: 'echo step\n'.repeat(30) }),
      approval({}),
    ],
  ],
  picker: [
    [
      ask({
        title: 'Which model?',
        choices: Array.from({ length: 12 }, (_, n) => ({
          id: `${n}`,
          label: `model-${4 ** n}`,
          detail: 'local',
        })),
      }),
    ],
  ],
  'text prompt': [
    [
      ask({
        title: 'API key',
        choices: [{ id: 'k', label: 'Key', input: { secret: true, initial: 'abc' } }],
      }),
    ],
  ],
  'no agents': [[], panel('work')],
  agents: [[work], panel('work')],
  'watched agent': [
    [work],
    panel('work', { selected: 'codex#1', watch: { view: { items, text: '' }, unread: 'be brief' } }),
  ],
  'team at work, never asking': [
    [
      { type: 'session-info', info: { ...info, approval: 'auto' } },
      { type: 'status', status: { state: 'parked', detail: 'parked on 1 team member' } },
      usage,
      ...team,
    ],
  ],
  'most of an allowance used': [
    [
      {
        type: 'session-info',
        info: { ...info, agent: 'codex', allowance: { name: '5-hour', used: 0.62 } },
      },
      usage,
    ],
  ],
  'no team': [[], panel('team')],
  team: [team, panel('team')],
  'team tasks': [team, panel('tasks')],
  'team mail': [team, panel('mail')],
  finder: [[], finder({ preview: { hit: hits[0], items, scroll: 0 }, indexing: { done: 40, total: 100 } })],
  'finder with no match': [[], finder({ hits: [], agent: 'codex' })],
  'finder handing off': [[], finder({ handOff: { hit: hits[0], agents: ['baton', 'codex'], selected: 1 } })],
  'finder with nobody to hand to': [[], finder({ handOff: { hit: hits[0], agents: [], selected: 0 } })],
};

export function screenRows(name, size) {
  const [events, done] = SCREENS[name];
  const state = [session, ...events].reduce(
    (before, event) => reduce(before, event, ago(8)),
    createTuiStore(size).getState(),
  );
  return new FrameBuilder(PANELS).frameOf({ ...state, ...done }, NOW).rows;
}
