import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ODD_BYTE } from '../../support/platform.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call } from '../../support/script.ts';
import { openSession, terminalOf } from '../../support/session.ts';

/** A session whose model makes whichever call the test asks for. */
async function start(sandbox = createSandbox(), flags = {}, more = {}) {
  const replies = [];
  const model = await sandbox.useModel(() => replies.shift() ?? { text: 'ok' });
  const session = await openSession(sandbox, { yolo: true, ...flags }, more);
  const told = () => session.items().flatMap((item) => (item.type === 'info' ? item.text : []));
  const shell = (command) =>
    execFileSync('bash', ['-c', command], { cwd: sandbox.workspace, env: sandbox.env, encoding: 'latin1' });
  return {
    sandbox,
    session,
    model,
    told,
    shell,
    tree: () => shell("find . -printf '%p %y %m %l\\n' -type f -exec cksum {} \\; | LC_ALL=C sort"),
    async turn(...calls) {
      const ended = session.all('run-end').length;
      replies.push(
        ...calls.map((each) => (typeof each === 'string' ? call('bash', { command: each }) : each)),
      );
      session.say(`turn ${ended + 1}`);
      await session.runsEnded(ended + 1);
    },
    async slash(name, choice?: string) {
      const [lines, asked] = [told().length, session.all('question').length];
      session.slash(name);
      if (choice) {
        await expect.poll(() => session.all('question').length).toBe(asked + 1);
        const { id } = session.all('question')[asked].question;
        session.send({ type: 'answer', id, answer: { type: 'choice', id: choice } });
      }
      await expect.poll(() => told().length).toBeGreaterThan(lines);
      return told().slice(lines).join('\n');
    },
  };
}

test('an undo that is redone before the model hears of it leaves no notice', async () => {
  const { session, turn, slash } = await start();
  await turn(call('write', { path: 'a.txt', content: 'a' }));
  await slash('undo');
  await expect.poll(() => session.pending().length).toBe(1);
  await slash('redo');
  await expect.poll(session.pending).toEqual([]);
});

test('every kind of shell change is undone and redone exactly, and repositories are untouched', async () => {
  const { shell, tree, turn, slash } = await start();
  shell(String.raw`git init -q; git init -q inner; echo '* text=auto' > .gitattributes; mkdir -p old/deep linked empty
    printf 'a\r\nb\r' > crlf; printf '\0\1\377' > inner/bin; echo x > old/deep/f; echo s > secret; chmod 600 secret
    echo l > linked/f; echo o > $'-odd\n${ODD_BYTE}*'; ln -s crlf link; echo f > swap; git add crlf 2>&1`);
  const before = tree();
  await turn(String.raw`echo c >> crlf; echo > inner/bin; mv old new; chmod 755 secret; rm ./-odd* swap; rmdir empty
    ln -sfn secret link; mkdir swap; echo g > swap/g; mv linked moved; ln -s moved linked`);
  const after = tree();
  expect(after).not.toBe(before);
  expect(await slash('undo', 'overwrite')).toContain('restored crlf');
  expect(tree()).toBe(before);
  await slash('redo');
  expect(tree()).toBe(after);
});

test('undo goes back turn by turn after a restart, spares the user’s files and tells the model', async () => {
  const first = await start();
  const { sandbox } = first;
  await first.turn('echo 1 > a');
  sandbox.write('mine', 'kept');
  await first.turn('echo 2 > a');
  await first.session.close();
  const { slash, turn, model } = await start(sandbox, { continue: true });
  await slash('undo', 'overwrite');
  expect(sandbox.read('a')).toBe('1\n');
  await slash('undo', 'overwrite');
  expect(readdirSync(sandbox.workspace)).toEqual(['mine']);
  expect(await slash('undo')).toContain('nothing to undo');
  await turn();
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain('The user reverted');
});

test('a file changed since is overwritten only on request, and redo brings it back', async () => {
  const { sandbox, turn, slash } = await start();
  await turn('echo 1 > a; echo 1 > b');
  sandbox.write('a', 'mine');
  await slash('undo', 'cancel');
  expect(readdirSync(sandbox.workspace)).toEqual(['a', 'b']);
  await slash('undo', 'overwrite');
  expect(readdirSync(sandbox.workspace)).toEqual([]);
  await slash('redo');
  expect(sandbox.read('a')).toBe('mine');
  sandbox.write('b', 'mine too');
  expect(await slash('undo', 'keep')).toContain('b (changed since)');
  expect(readdirSync(sandbox.workspace)).toEqual(['b']);
});

test('write is covered in ignored and outside files, and changing .gitignore deletes nothing', async () => {
  const { sandbox, turn, slash, tree } = await start();
  sandbox.write('.gitignore', '.env\nout/\n');
  sandbox.write('.env', 'KEY=1');
  const [before, outside] = [tree(), join(sandbox.root, 'other')];
  await turn(
    call('write', { path: 'out/x', content: 'x' }),
    call('write', { path: `${outside}/y`, content: 'y' }),
    ': > .gitignore',
  );
  expect(existsSync(outside)).toBe(true);
  await slash('undo', 'overwrite');
  expect([tree(), existsSync(outside)]).toEqual([before, false]);
});

test('an ignored file that was moved is not deleted unasked', async () => {
  const { sandbox, turn, slash } = await start();
  sandbox.write('.gitignore', '.env');
  sandbox.write('.env', 'KEY=1');
  await turn('mv .env saved');
  await slash('undo', 'keep');
  expect(sandbox.read('saved')).toBe('KEY=1');
});

test('what a background job writes is part of the turn', async () => {
  const { turn, slash } = await start();
  await turn(call('bash', { command: 'sleep 0.2; echo 1 > late', background: true }));
  expect(await slash('undo', 'overwrite')).toContain('removed  late');
});

test('a file too large to copy is named and left as it is', async () => {
  const { sandbox, shell, turn, slash } = await start();
  shell('truncate -s 11M big');
  await turn('echo small > big');
  expect(await slash('undo', 'overwrite')).toContain('big (no copy was kept');
  expect(sandbox.read('big')).toBe('small\n');
});

test('in a home folder it says once that commands are not covered, and write still is', async () => {
  const sandbox = createSandbox();
  sandbox.env.HOME = sandbox.workspace;
  const { turn, slash, told } = await start(sandbox);
  await turn('echo 1 > a', 'echo 2 > a', call('write', { path: 'b', content: 'b' }));
  expect(told().filter((text) => text.includes('only write and edit'))).toHaveLength(1);
  expect(await slash('undo')).toContain('removed  b');
  const store = join(sandbox.workspace, '.local/share/baton/undo');
  for (const name of ['.', ...readdirSync(store)]) expect(statSync(join(store, name)).mode & 0o077).toBe(0);
});

test('/diff shows the net change of the session, bounded', async () => {
  const { sandbox, turn, slash } = await start();
  sandbox.write('a', 'one\n');
  await turn('echo two > a; echo x > gone');
  await turn('echo three > a; rm gone; seq 5000 > long');
  const diff = await slash('diff');
  expect(diff).toContain('a · +1 −1\n@@ -1,1 +1,1 @@\n-one\n+three');
  expect(diff).not.toContain('gone');
  expect(diff).toContain('… 4881 more lines');
});

test('a session that only reads, itself or through a sub-agent, opens no snapshot store', async () => {
  const { sandbox, session, turn, slash } = await start();
  const store = join(sandbox.env.HOME, '.local/share/baton/undo');
  await turn('ls | wc -l', call('agent_spawn', { task: 'look', agent: 'explore' }));
  expect(session.all('work').at(-1).work).toMatchObject([{ state: 'done' }]);
  expect(await slash('undo')).toContain('nothing to undo');
  expect(await slash('diff')).toContain('changed no files');
  expect(existsSync(store)).toBe(false);
  await turn('ls > list');
  expect(existsSync(store)).toBe(true);
});

test('what a sub-agent writes is part of the turn', async () => {
  const { turn, slash } = await start();
  await turn(call('agent_spawn', { task: 'write' }), 'echo 1 > theirs');
  expect(await slash('undo', 'overwrite')).toContain('removed  theirs');
});

test('files that git tracks are covered though ignored, and their ignored neighbours are not', async () => {
  const { shell, turn, slash } = await start();
  shell(`git init -q; printf 'out/\\n*.log' > .gitignore; mkdir -p out/deep node_modules
    for f in out/deep/kept out/loose a.log node_modules/kept node_modules/loose; do echo old > $f; done
    git add -f out/deep/kept a.log node_modules/kept`);
  await turn('rm a.log; echo new | tee out/deep/kept out/loose node_modules/*');
  await slash('undo', 'overwrite');
  expect(shell('cat a.log out/deep/kept node_modules/kept')).toBe('old\n'.repeat(3));
  expect(shell('cat out/loose node_modules/loose')).toBe('new\n'.repeat(2));
});

test('past 1 GiB it says so, and the command still runs', async () => {
  const { sandbox, shell, turn, told } = await start();
  shell('truncate -s 10M sparse{1..103}');
  await turn('echo 1 > a');
  expect(told().join()).toContain('over 1 GiB');
  expect(sandbox.read('a')).toBe('1\n');
});

test('only what write and edit did is reverted unasked, even beside a command', async () => {
  const { sandbox, session, turn, slash } = await start();
  await turn(
    call('write', { path: 'new/own', content: 'x' }),
    call('write', { path: 'both', content: 'x' }),
    'echo saved > mine; echo more >> both',
  );
  await slash('undo', 'keep');
  expect(session.all('question')[0].question.body).toMatch(/^both \(.*\nmine \(/);
  expect(readdirSync(sandbox.workspace)).toEqual(['both', 'mine']);
});

test('undoing an edit reaches its hard links, and undoing a new hard link spares the other name', async () => {
  const { shell, turn, slash } = await start();
  shell('echo a > a; ln a twin; echo b > b; echo c > c');
  await turn(call('read', { path: 'a' }), call('write', { path: 'a', content: 'x' }), 'ln -f c b');
  await slash('undo', 'overwrite');
  expect(shell('cat a twin b c')).toBe('a\na\nb\nc\n');
});

test('it says when HEAD has moved, and asks about its own writes on another branch', async () => {
  const { sandbox, shell, turn, slash } = await start();
  const commit = 'git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a';
  shell(`git init -qb one; ${commit}`);
  await turn(call('write', { path: 'a', content: 'x' }));
  await turn(call('write', { path: 'b', content: 'x' }));
  shell(commit);
  expect(await slash('undo')).toMatch(/removed  b\nHEAD has moved from one \w{7} to one \w{7}/);
  shell('git checkout -qb two');
  expect(await slash('undo', 'keep')).toMatch(/another branch.*\nHEAD has moved from one \w{7} to two/);
  expect(sandbox.read('a')).toBe('x');
});

test('turns follow a renamed folder, and the old one is never made again', async () => {
  const sandbox = createSandbox();
  const { session, turn } = await start(sandbox, {}, { terminal: terminalOf(sandbox) });
  const [old, renamed] = [sandbox.workspace, join(sandbox.root, 'renamed "é"')];
  sandbox.write('a', 'mine');
  await turn('rm a');
  await turn(call('write', { path: 'b', content: 'new' }));
  renameSync(old, renamed);
  session.slash('undo');
  await expect.poll(() => JSON.stringify(session.events)).toContain('Send a message to choose where');

  const answer = async (title, choice) => {
    const { question } = await session.seen('question', (event) => event.question.title.includes(title));
    session.send({ type: 'answer', id: question.id, answer: { type: 'choice', ...choice } });
  };
  session.say('go on');
  await answer('Where should', { id: 'other', text: renamed });
  await session.runsEnded(4);
  session.slash('undo');
  await expect.poll(() => JSON.stringify(session.events)).toContain('removed  b');
  session.slash('undo');
  await answer('may hold your work', { id: 'overwrite' });
  await expect.poll(() => readdirSync(renamed)).toEqual(['a']);
  expect(readFileSync(join(renamed, 'a'), 'utf8')).toBe('mine');
  expect(existsSync(old)).toBe(false);
});

test('an empty .git does not lift the ignore rules of the folders above', async () => {
  const { shell, turn, slash } = await start();
  shell("mkdir -p sub/.git; echo '*.log' > .gitignore");
  await turn('touch sub/a.log sub/b');
  await slash('undo', 'overwrite');
  expect(shell('ls sub')).toBe('a.log\n');
});
