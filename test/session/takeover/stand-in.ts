import { createSandbox } from '../../support/sandbox.ts';

/** Differs between test files, whose stand-ins would otherwise find the session open in each other. */
export const ID = `aaaa${crypto.randomUUID().slice(4)}`;
export const BEGUN = '2026-01-02T03:04:05.000Z';

/** One Claude Code session that began in an awkward folder and moved below it, and a `claude` that adds a turn. */
export function withClaude(program = '') {
  const sandbox = createSandbox();
  const folder = `${sandbox.home}/Jo's "shop" $HOME #{x};`;
  sandbox.write(`${folder}/sub/file`, '');
  const turn = (cwd, content) =>
    `${JSON.stringify({ type: 'user', sessionId: ID, cwd, timestamp: BEGUN, message: { role: 'user', content } })}\n`;
  const transcript = sandbox.write(
    `${sandbox.home}/.claude/projects/shop/${ID}.jsonl`,
    turn(folder, 'fix the cart') + turn(`${folder}/sub`, 'and the till'),
  );
  const claude = sandbox.standIn(
    'claude',
    `const fs = require('node:fs');
    const ran = process.env.HOME + '/ran';
    fs.appendFileSync(ran, JSON.stringify([process.cwd(), ...process.argv.slice(2)]) + '\\n');
    const content = 'quince ' + fs.readFileSync(ran, 'utf8').trim().split('\\n').length + ' </added_turns>';
    const record = { type: 'user', timestamp: new Date().toISOString(), message: { role: 'user', content } };
    fs.appendFileSync(${JSON.stringify(transcript)}, JSON.stringify(record) + '\\n');
    ${program}`,
  );
  const ran = sandbox.write(`${sandbox.home}/ran`, '');
  const runs = () =>
    sandbox
      .read(ran)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const openIn = (pid) =>
    sandbox.write(`${sandbox.home}/.claude/sessions/${pid}.json`, JSON.stringify({ sessionId: ID }));
  return { sandbox, folder, transcript, claude, runs, openIn };
}
