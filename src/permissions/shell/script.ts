import { resolve } from 'node:path';
import type { Script, ShellStep, Target } from '../facts.ts';
import { guardGit } from './git-guard.ts';
import { gitTargets } from './git-paths.ts';
import { parseGitRead } from './git-syntax.ts';
import { Mentions } from './mentions.ts';
import { type Argument, parseShell, type SimpleCommand } from './parse.ts';
import { expandPatterns, foldersListed, WILDCARD } from './patterns.ts';
import { parseProgramRead } from './programs.ts';
import { entriesOf, targetOf, targetsOf } from './targets.ts';
import { innerScripts, unwrap } from './wrappers.ts';
import { filesChanged } from './writers.ts';

export interface ShellSetting {
  workspace: string;
  /** What commands run with. */
  env: NodeJS.ProcessEnv;
  trusted: boolean;
}

const MAX_FOLDERS = 16;
const MAX_NESTING = 8;
const HARMLESS_VARIABLE = /^(LANG|LC_[A-Z]+|TZ|NO_COLOR|COLUMNS)=[\w.-]*$/;

/** Works out what a shell script would do, without running it. */
export async function examineScript(source: string, setting: ShellSetting): Promise<Script> {
  const walker = new ScriptWalker(setting);
  await walker.follow(source, 0);
  const { gitFolders } = walker;
  const mentioned = await walker.mentions.collect();
  const script: Script = {
    ...walker.script,
    mentioned: mentioned ?? { commands: [], reads: [], edits: [] },
    garbled: walker.script.garbled || !mentioned,
  };
  if (gitFolders.size === 0 || setting.trusted) return script;

  const guard = await guardGit([...gitFolders], setting.env);
  // The guard turns hooks and filters off, which would spoil a `git commit` in the same script.
  const onlyReads = script.understood && script.steps.every((step) => step.readOnly);
  if (guard && onlyReads) return { ...script, env: guard.env };
  if (guard && !guard.needed) return script;
  const steps = script.steps.map((step) =>
    step.aliases[0]?.[0] === 'git' ? { ...step, readOnly: false } : step,
  );
  return { ...script, steps };
}

/** Follows a script through every folder that it may be in. */
class ScriptWalker {
  readonly script: Omit<Script, 'mentioned'> = {
    steps: [],
    inputs: [],
    outputs: [],
    understood: true,
    garbled: false,
  };
  readonly gitFolders = new Set<string>();
  readonly mentions: Mentions;
  readonly #env: NodeJS.ProcessEnv;
  #folders: string[];
  /** Where the rest of an `&&` chain is sure to be, after a `cd` in it. */
  #entered: { chain?: object; folders: string[] } | undefined;

  constructor({ workspace, env }: ShellSetting) {
    this.#folders = [workspace];
    this.#env = env;
    this.mentions = new Mentions(env);
  }

  async follow(source: string, nesting: number): Promise<void> {
    const { commands, understood, garbled } = parseShell(source);
    if (garbled || nesting === MAX_NESTING) this.script.garbled = true;
    if (!understood || this.script.garbled) this.script.understood = false;
    if (nesting === MAX_NESTING) return;
    for (const command of commands) {
      const entered = this.#entered?.chain === command.chain ? this.#entered : undefined;
      const steps: ShellStep[] = [];
      for (const folder of entered?.folders ?? this.#folders) {
        const step = await this.#visit(command, folder);
        if (step) steps.push(step);
      }
      this.script.steps.push(...steps);
      if (steps[0]?.aliases.some(([program]) => /^(cd|pushd|popd)$/.test(program ?? '')))
        this.#enter(command, steps);
      const input = inputOf(command);
      const inner = new Set(steps[0]?.aliases.flatMap((alias) => innerScripts(alias, input)));
      for (const script of inner) await this.follow(script, nesting + 1);
    }
  }

  #enter({ chain, leadsChain }: SimpleCommand, steps: ShellStep[]): void {
    const folders = [
      ...new Set(steps.flatMap(({ operands }) => operands.flatMap(({ named, real }) => [named, real]))),
    ];
    const all = [...new Set([...this.#folders, ...folders])];
    const known = all.length <= MAX_FOLDERS && steps.every((step) => step.readOnly);
    if (!known) this.script.understood = false;
    this.#folders = all.slice(0, MAX_FOLDERS);
    this.#entered = known && leadsChain ? { chain, folders } : undefined;
  }

  async #visit(command: SimpleCommand, folder: string): Promise<ShellStep | undefined> {
    const outputs = await this.#redirect(command, folder);
    const expansions: (string[] | undefined)[] = [];
    for (const word of command.words) expansions.push(await this.#expand(word, folder));
    const argv = command.words.flatMap(({ text }, index) => expansions[index] ?? [text]);
    const runs = command.words.length + command.assignments.length > 0;
    const step = runs ? await this.#step(command, argv, expansions, folder) : undefined;
    this.mentions.add({ command, argv, expanded: !expansions.includes(undefined), folder, step, outputs });
    return step;
  }

  /** Returns the files that it writes. */
  async #redirect({ redirects }: SimpleCommand, folder: string): Promise<Target[]> {
    const outputs: Target[] = [];
    for (const { writes, target } of redirects) {
      const files = await this.#expand(target, folder);
      if (!files) this.script.understood = false;
      (writes ? outputs : this.script.inputs).push(...(await targetsOf(files ?? [], folder)));
    }
    this.script.outputs.push(...outputs);
    return outputs;
  }

  async #step(
    { assignments, words: written }: SimpleCommand,
    argv: string[],
    expansions: (string[] | undefined)[],
    folder: string,
  ): Promise<ShellStep> {
    const variables = assignments.filter((each) => !HARMLESS_VARIABLE.test(each));
    const reading = expansions.includes(undefined) ? undefined : await this.#reading(argv, folder);
    const likely = (args: string[]): Promise<Target[]> =>
      targetsOf(
        args.map((arg) => likelyPath(arg, folder, this.#env.HOME)),
        folder,
      );
    // Even `echo` lists a folder when it is given a glob.
    const globbed = written.flatMap(({ kind, text }, index) =>
      kind === 'pattern' && WILDCARD.test(text) && argv[0] !== 'cd' ? (expansions[index] ?? []) : [],
    );
    const commands = unwrap(argv);
    return {
      words: [...variables, ...written.map(({ text }) => text)],
      aliases: [...commands, ...unwrap(written.map(({ text }) => text))],
      readOnly: reading !== undefined && variables.length === 0,
      sweeps: reading?.sweeps ?? false,
      operands: reading
        ? [...reading.operands, ...(await targetsOf(globbed.flatMap(foldersListed), folder))]
        : await likely(argv.slice(1)),
      changes: reading ? [] : await likely(commands.flatMap(filesChanged)),
    };
  }

  async #reading(
    argv: string[],
    folder: string,
  ): Promise<Pick<ShellStep, 'operands' | 'sweeps'> | undefined> {
    const [program, ...args] = argv;
    if (program === 'cd') {
      const [to = '-', ...more] = args;
      const searched = Boolean(this.#env.CDPATH) && !/^\.{0,2}\//.test(to);
      if (to.startsWith('-') || more.length > 0 || searched) return undefined;
      // `cd` takes `..` before links, and after them if that leads nowhere.
      return { operands: await targetsOf([resolve(folder, to), to], folder), sweeps: false };
    }
    if (program !== 'git') {
      const reading = parseProgramRead(argv);
      if (!reading) return undefined;
      const operands = await targetsOf(reading.files, folder);
      // Given a folder, `diff` opens the files in it, through links too.
      const entries = program === 'diff' ? await entriesOf(operands) : [];
      return { operands: [...operands, ...entries], sweeps: reading.sweeps };
    }
    const reading = parseGitRead(args);
    if (!reading) return undefined;
    const { real } = await targetOf(reading.folder, folder);
    this.gitFolders.add(real);
    return { operands: await gitTargets(reading, real, this.#env), sweeps: reading.sweeps };
  }

  async #expand({ kind, text }: Argument, folder: string): Promise<string[] | undefined> {
    if (kind === 'pattern') return expandPatterns(text, folder, this.#env);
    return kind === 'literal' ? [text] : undefined;
  }
}

/** The text that a command is known to get on its standard input. */
function inputOf({ input, source }: SimpleCommand): string[] {
  const [program, ...args] = source?.words.map(({ text }) => text) ?? [];
  if (program === 'echo') return [...input, args.join(' ')];
  return program === 'cat' ? [...input, ...(source?.input ?? [])] : input;
}

/** The file that an argument may mean, such as `--file=a` or `"$HOME/a"`. A guess, so it serves only to deny. */
function likelyPath(arg: string, folder: string, home = ''): string {
  return arg
    .replace(/^(--?[\w-]+|[io]f)=|^@/, '')
    .replace(
      /^"?\$\{?(HOME|PWD)\}?"?(\/[^"]*)"?$/,
      (_, name: string, rest: string) => (name === 'PWD' ? folder : home) + rest,
    );
}
