import { isAbsolute, resolve } from 'node:path';
import type { Script, Step, Target } from '../facts.ts';
import { realPath } from '../real-path.ts';
import { guardGit } from './git-guard.ts';
import { gitReading } from './git-usage.ts';
import { type Argument, parseShell, type SimpleCommand } from './parse.ts';
import { probe } from './probe.ts';
import { programReading } from './programs.ts';
import { innerScript, unwrap } from './wrappers.ts';

export interface ShellSetting {
  workspace: string;
  /** What commands run with. */
  env: NodeJS.ProcessEnv;
  trusted: boolean;
}

const MAX_FOLDERS = 16;
const MAX_MATCHES = 5000;
const MAX_NESTING = 8;
const HARMLESS_VARIABLE = /^(LANG|LC_[A-Z]+|TZ|NO_COLOR|COLUMNS)=[\w.-]*$/;

/** Works out what a shell script would do, without running it. */
export async function examineScript(source: string, setting: ShellSetting): Promise<Script> {
  const walk = new Walk(setting);
  await walk.follow(source, 0);
  const { script, gitFolders } = walk;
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
class Walk {
  readonly script: Script = { steps: [], inputs: [], outputs: [], understood: true, garbled: false };
  readonly gitFolders = new Set<string>();
  readonly #env: NodeJS.ProcessEnv;
  #folders: string[];
  /** Where the rest of an `&&` chain is sure to be, after a `cd` in it. */
  #entered: { chain?: object; folders: string[] } | undefined;

  constructor({ workspace, env }: ShellSetting) {
    this.#folders = [workspace];
    this.#env = env;
  }

  async follow(source: string, nesting: number): Promise<void> {
    const { commands, understood, garbled } = parseShell(source);
    if (garbled || nesting === MAX_NESTING) this.script.garbled = true;
    if (!understood || this.script.garbled) this.script.understood = false;
    if (nesting === MAX_NESTING) return;
    for (const command of commands) {
      const entered = this.#entered?.chain === command.chain ? this.#entered : undefined;
      const steps: Step[] = [];
      for (const folder of entered?.folders ?? this.#folders) {
        await this.#redirect(command, folder);
        if (command.words.length + command.assignments.length > 0)
          steps.push(await this.#step(command, folder));
      }
      this.script.steps.push(...steps);
      if (steps[0]?.aliases.some(([program]) => /^(cd|pushd|popd)$/.test(program ?? '')))
        this.#enter(command, steps);
      const inner = new Set(steps[0]?.aliases.flatMap((alias) => innerScript(alias) ?? []));
      for (const script of inner) await this.follow(script, nesting + 1);
    }
  }

  #enter({ chain, leadsChain }: SimpleCommand, steps: Step[]): void {
    const folders = [
      ...new Set(steps.flatMap(({ operands }) => operands.flatMap(({ named, real }) => [named, real]))),
    ];
    const all = [...new Set([...this.#folders, ...folders])];
    const known = all.length <= MAX_FOLDERS && steps.every((step) => step.readOnly);
    if (!known) this.script.understood = false;
    this.#folders = all.slice(0, MAX_FOLDERS);
    this.#entered = known && leadsChain ? { chain, folders } : undefined;
  }

  async #redirect({ redirects }: SimpleCommand, folder: string): Promise<void> {
    for (const { writes, target } of redirects) {
      const files = await this.#expand(target, folder);
      if (!files) this.script.understood = false;
      this.script[writes ? 'outputs' : 'inputs'].push(...(await targetsOf(files ?? [], folder)));
    }
  }

  async #step({ assignments, words: written }: SimpleCommand, folder: string): Promise<Step> {
    const expanded: (string[] | undefined)[] = [];
    for (const word of written) expanded.push(await this.#expand(word, folder));
    const argv = written.flatMap(({ text }, index) => expanded[index] ?? [text]);
    const variables = assignments.filter((each) => !HARMLESS_VARIABLE.test(each));
    const reading = expanded.includes(undefined) ? undefined : await this.#reading(argv, folder);
    const named = argv.slice(1).map((arg) => likelyPath(arg, folder, this.#env.HOME));
    return {
      words: [...variables, ...written.map(({ text }) => text)],
      aliases: [...unwrap(argv), ...unwrap(written.map(({ text }) => text))],
      readOnly: reading !== undefined && variables.length === 0,
      sweeps: reading?.sweeps ?? false,
      operands: reading?.operands ?? (await targetsOf(named, folder)),
    };
  }

  async #reading(argv: string[], folder: string): Promise<Pick<Step, 'operands' | 'sweeps'> | undefined> {
    const [program, ...args] = argv;
    if (program === 'cd') {
      const [to = '-', ...more] = args;
      const searched = Boolean(this.#env.CDPATH) && !/^\.{0,2}\//.test(to);
      if (to.startsWith('-') || more.length > 0 || searched) return undefined;
      // `cd` takes `..` before links, and after them if that leads nowhere.
      return { operands: await targetsOf([resolve(folder, to), to], folder), sweeps: false };
    }
    if (program !== 'git') {
      const reading = programReading(argv);
      return reading && { operands: await targetsOf(reading.files, folder), sweeps: reading.sweeps };
    }
    const reading = gitReading(args);
    if (!reading) return undefined;
    const { real } = await targetOf(reading.folder, folder);
    this.gitFolders.add(real);
    return { operands: await targetsOf(['.', ...reading.files], real), sweeps: reading.sweeps };
  }

  /** Bash itself expands patterns, so that what is judged is what the program will get. */
  async #expand({ kind, text }: Argument, folder: string): Promise<string[] | undefined> {
    if (kind !== 'pattern') return kind === 'literal' ? [text] : undefined;
    const { HOME, PATH, LANG } = this.#env;
    const matches = await probe(['bash', '--norc', '-c', `printf '%s\\0' ${text}`], folder, {
      HOME,
      PATH,
      LANG,
    });
    return matches && matches.length <= MAX_MATCHES && !matches.join('').includes('\uFFFD')
      ? matches
      : undefined;
  }
}

/** The file that an argument may mean, such as `--file=a` or `"$HOME/a"`. A guess, so it serves only to deny. */
function likelyPath(arg: string, folder: string, home = ''): string {
  return arg
    .replace(/^--?[\w-]+=|^@/, '')
    .replace(
      /^"?\$\{?(HOME|PWD)\}?"?(\/[^"]*)"?$/,
      (_, name: string, rest: string) => (name === 'PWD' ? folder : home) + rest,
    );
}

async function targetOf(file: string, folder: string): Promise<Target> {
  return {
    named: resolve(folder, file),
    real: await realPath(isAbsolute(file) ? file : `${folder}/${file}`),
  };
}

function targetsOf(files: string[], folder: string): Promise<Target[]> {
  return Promise.all(files.filter((file) => file !== '/dev/null').map((file) => targetOf(file, folder)));
}
