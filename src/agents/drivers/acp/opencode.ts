import { type Fields, fieldsOf } from '../../../system/fields.ts';
import type { Driver, DriverTerms } from '../../../protocol/driver.ts';
import { UserError } from '../../../system/errors.ts';
import type { Dialect } from './dialect.ts';
import { acpDriver } from './driver.ts';

const NAMES = new Map([
  ['apply_patch', 'edit'],
  ['list', 'ls'],
  ['todowrite', 'todo_write'],
  ['webfetch', 'web_fetch'],
  ['websearch', 'web_search'],
]);
const INTERNAL = ['todowrite', 'skill'];

const dialect: Omit<Dialect, 'loginHint'> = {
  name: 'OpenCode',
  launch: (terms) => ({
    args: ['acp', '--print-logs', '--log-level=ERROR'],
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(terms)) },
  }),
  enforcesReadOnly: true,
  mode: 'build',
  steers: true,
  asksEarly: true,
  echoesEdits: true,
  // At a usage limit it waits for the reset, however far off, and only its log says so.
  failedRequest(line, sessionId) {
    if (!line.includes(`session.id=${sessionId} small=false`)) return undefined;
    return /message="stream error".* error\.error="(?:\w+Error: )?((?:[^"\\]|\\.)*)"/.exec(line)?.[1];
  },
  identify({ firstTitle: tool, title }) {
    if (!/^[\w-]+$/.test(tool)) return {};
    // A call to a tool that it lacks is passed to one that succeeds in saying so.
    const failed = title === 'Invalid Tool';
    return { name: NAMES.get(tool) ?? tool, internal: INTERNAL.includes(tool), failed };
  },
};

export function opencodeDriver(loginHint: string): Driver {
  return acpDriver({ ...dialect, loginHint });
}

function configFor(terms: DriverTerms): Fields {
  const given = inheritedConfig(terms.env, 'OPENCODE_CONFIG_CONTENT');
  const agent = fieldsOf(given.agent);
  const build = { ...fieldsOf(agent.build), disable: false, permission: permissionsFor(terms) };
  const timeoutMs = Math.max(0, ...terms.mcpServers.map((server) => server.timeoutMs ?? 0));
  return {
    ...given,
    agent: { ...agent, build },
    experimental: {
      ...fieldsOf(given.experimental),
      // Otherwise one refusal ends the turn without a word.
      continue_loop_on_deny: true,
      // ACP has no field for it, so it holds for every server that sets none.
      ...(timeoutMs > 0 && { mcp_timeout: timeoutMs }),
    },
  };
}

/**
 * OpenCode allows everything by default, and its plan mode still runs commands that write. The last matching rule
 * wins, and a key that the user's settings also have keeps its place there: the doubled stars put these at the end.
 */
function permissionsFor({ readOnly, mcpServers }: DriverTerms): Fields {
  // Its sub-agents have permissions of their own.
  const withheld = ['task', ...(readOnly ? ['edit', 'bash'] : [])];
  return Object.fromEntries([
    ['**', 'ask'],
    ...mcpServers.map(({ name }) => [`${name}_**`, 'allow']),
    ...withheld.map((tool) => [`${tool}**`, 'deny']),
  ]);
}

export function inheritedConfig(env: NodeJS.ProcessEnv, variable: string): Fields {
  try {
    return fieldsOf(JSON.parse(env[variable] || '{}'));
  } catch {
    throw new UserError(
      `${variable} is not plain JSON, so baton cannot add its permissions to it. Correct or unset it.`,
    );
  }
}
