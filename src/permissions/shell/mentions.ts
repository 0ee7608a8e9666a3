import { readdir } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { isFolder } from '../../system/folder.ts';
import type { Mentioned, ShellStep, Target } from '../facts.ts';
import type { SimpleCommand } from './parse.ts';
import { expandPatterns } from './patterns.ts';
import { filesCopied, filesPicked, filesChangedInFolders, filtersIn } from './reach.ts';
import { targetOf, targetsOf } from './targets.ts';
import { commandsAmong, commandWords, isShell, subcommandDepth } from './wrappers.ts';
import { isPlainWriter } from './writers.ts';

const MAX_WORDS = 5000;
const MAX_VALUE = 2000;
const MAX_FOLDERS = 4;
/** Their arguments are prose, or files that they leave as they are. */
const TAKES_PROSE = /^(git (add|commit|tag)|gh (pr|issue) (create|comment|edit|review))( |$)/;
/** What they print is their arguments, or the names of files in them. */
const PRINTS_NAMES =
  /^(echo|printf|ls|find|realpath|readlink|basename|dirname|git ls-files|(rg|[ef]?grep) (.* )?(-\w*[lL]\w*|--files\S*))( |$)/;
const READER = '(cat|grep|head|tail|wc|ls)( |$)';
const WRAPS_READER = new RegExp(`^(xargs( -[0r]| -[nPI] ?[^-\\s]+)*|timeout \\w+) ${READER}`);
const FIND_CHANGES = new RegExp(` -(delete|fprint|fls|ok|exec(?! ${READER}))`);
const RUNS_FILE = /^(node|python[\d.]*|ruby|perl|(ba|da|k|z)?sh|source|\.)$/;
/** Letters and wildcards, and so safe to hand to bash. */
const GLOB = /^(?=.*[*?[])(?=.*[a-z.])[\w./*?[\]-]{2,200}$/i;

/** One command, in one of the folders that it may run in. */
export interface VisitedCommand {
  command: SimpleCommand;
  /** Its words, expanded where that was possible. */
  argv: string[];
  /** Whether it was possible for all of them. */
  expanded: boolean;
  folder: string;
  step?: ShellStep;
  outputs: Target[];
}

interface AnalysedCommand extends VisitedCommand {
  /** Whether there is no telling what it does with its arguments and its input. */
  opaque: boolean;
  /** What it hands to the other commands of its pipeline, or acts on itself if it is opaque. */
  texts: string[];
  /** Texts that are checked even if its pipeline has no opaque command. */
  own: string[];
}

/**
 * Collects what is named by the commands that cannot be judged, and by the text that reaches them. No table can list
 * every program that writes a file or runs an argument, so here any word may be a file or start a command. A wrong
 * guess costs one question, and only if the word is denied.
 */
export class Mentions {
  readonly #env: NodeJS.ProcessEnv;
  readonly #variables = new Map([['IFS', ' ']]);
  readonly #commands: AnalysedCommand[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  add(visited: VisitedCommand): void {
    const { command, argv, expanded, folder, step } = visited;
    const fill = (text: string): string => this.#fill(text, folder);
    for (const word of [...command.assignments, ...argv]) {
      const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(word) ?? [];
      if (name)
        this.#variables.set(
          name,
          fill(value)
            .replaceAll(/["'()]/g, '')
            .slice(0, MAX_VALUE),
        );
    }
    const line = argv.join(' ');
    const judged = !step || step.readOnly || TAKES_PROSE.test(line) || (expanded && isPlainWriter(argv));
    const passed = judged ? (PRINTS_NAMES.test(line) ? argv.slice(1) : []) : argumentsOf(argv, expanded);
    const own = [
      // A bare value, as in `NODE_ENV=test`, counts where the variable is used.
      ...command.assignments.filter((each) => !/^\w+=\w*$/.test(each)),
      ...command.redirects.flatMap(({ target }) => (target.kind === 'unknown' ? target.text : [])),
      ...(step?.sweeps ? filtersIn(argv) : []),
      // The words may mean more together, once variables and git's aliases are filled in.
      ...(!judged && (!expanded || line.startsWith('git -c ')) ? [line] : []),
    ];
    const texts = [...passed, passed.join(' '), ...command.input];
    this.#commands.push({ ...visited, opaque: !judged, texts: texts.map(fill), own: own.map(fill) });
  }

  /** Nothing if there is too much text, or too many files, to look through. */
  async collect(): Promise<Mentioned | undefined> {
    const opaquePipelines = this.#pipelinesWith(({ opaque }) => opaque);
    const changing = this.#pipelinesWith(({ opaque, argv }) => opaque && !onlyFeedsReader(argv));
    const all: Mentioned[] = [];
    for (const { command, step, argv, opaque, folder, own, texts: passed } of this.#commands) {
      const reachesOpaque = opaquePipelines.has(command.pipeline);
      const texts = [...new Set([...own, ...(reachesOpaque ? passed : [])])];
      const named = await this.#files(texts, folder);
      if (!named) return undefined;
      const picks = step?.sweeps || (reachesOpaque && (opaque || PRINTS_NAMES.test(argv.join(' '))));
      const files = [...named, ...(picks ? await filesPicked(argv, folder) : [])];
      const mayChange =
        changing.has(command.pipeline) ||
        (!reachesOpaque && !step?.sweeps) ||
        command.redirects.some(isUnknownOutput);
      // In `uv run x`, `x` is no file, but it is a command.
      const run = opaque && commandWords(argv) > 2 ? [argv.slice(2)] : [];
      all.push({
        commands: [...texts.flatMap(phrasesIn), ...run].flatMap(commandsAmong),
        reads: [...files, ...(step ? await filesCopied(step) : [])],
        edits: [...(mayChange ? files : []), ...(step ? await filesChangedInFolders(step) : [])],
      });
    }
    const commands = all.flatMap((each) => each.commands);
    // In `git "$@"` and `xargs git`, any word that is named elsewhere may complete the command.
    const aliases = this.#commands.flatMap(({ step }) => step?.aliases ?? []);
    const open = new Set(aliases.filter(lacksSubcommand).map(([program = '']) => program));
    return {
      commands: [
        ...commands,
        ...[...open].flatMap((program) => commands.map((words) => [program, ...words])),
      ],
      reads: all.flatMap(({ reads }) => reads),
      edits: all.flatMap(({ edits }) => edits),
    };
  }

  /** The pipelines with a command that passes `test`, and those that write a file which one of them names. */
  #pipelinesWith(test: (command: AnalysedCommand) => boolean): Set<object> {
    const pipelines = new Set(this.#commands.filter(test).map(({ command }) => command.pipeline));
    const words = this.#commands
      .filter(({ command }) => pipelines.has(command.pipeline))
      .flatMap(({ argv, command }) => [
        ...argv,
        ...command.redirects.flatMap(({ writes, target }) => (writes ? [] : target.text)),
      ]);
    const names = new Set(words.flatMap(wordsIn).map((word) => basename(word)));
    for (const { command, outputs, step } of this.#commands)
      if ([...outputs, ...(step?.changes ?? [])].some(({ named }) => names.has(basename(named))))
        pipelines.add(command.pipeline);
    return pipelines;
  }

  #fill(text: string, folder: string): string {
    const known = (name: string): string | undefined =>
      this.#variables.get(name) ?? (name === 'PWD' ? folder : name === 'HOME' ? this.#env.HOME : undefined);
    return text
      .replaceAll(/\$\(pwd\)|`pwd`/g, () => folder)
      .replaceAll(
        /\$(?:(\w+)|\{(\w+)(?:\[.\])?\})/g,
        (whole, a?: string, b?: string) => known(a ?? b ?? '') ?? whole,
      );
  }

  async #files(texts: string[], folder: string): Promise<Target[] | undefined> {
    const home = this.#env.HOME ?? '~';
    const words = [...new Set(texts.flatMap(wordsIn))].map((word) => word.replace(/^~(?=\/|$)/, () => home));
    if (words.length > MAX_WORDS) return undefined;
    const entered = [
      ...texts.join('\n').matchAll(/(?:-C|--chdir|--directory|\bcd|chdir)[ =("']+([\w./-]+)/g),
    ];
    const folders = new Set([folder, ...entered.map(([, to = '']) => resolve(folder, to))]);
    const globs = words.filter((word) => GLOB.test(word));
    const found: Target[][] = [];
    for (const base of [...folders].slice(0, MAX_FOLDERS)) {
      const hasGlobs = globs.length > 0 && (await isFolder(base));
      const matches = hasGlobs ? await expandPatterns(globs.join(' '), base, this.#env) : [];
      if (!matches) return undefined;
      // `*.env` matches `.env` in most programs, though not in bash.
      const names = [...words, ...matches, ...globs.map((glob) => glob.replaceAll('*', ''))];
      found.push(await likelyFiles(names, base));
    }
    return found.flat();
  }
}

/** The arguments of an opaque command, less those whose meaning is known. */
function argumentsOf(argv: string[], expanded: boolean): string[] {
  const [program = '', first = '-'] = argv;
  // Its script is followed like any other.
  if (expanded && isShell(program) && /^-l?c$/.test(first) && argv.length === 3) return [];
  return argv.slice(RUNS_FILE.test(program) && !first.startsWith('-') ? 2 : commandWords(argv));
}

/** Whether it does no more than hand files to a program that cannot write, as `xargs grep` does. */
function onlyFeedsReader(argv: string[]): boolean {
  const line = argv.join(' ');
  return argv[0] === 'find' ? !FIND_CHANGES.test(line) : WRAPS_READER.test(line);
}

function lacksSubcommand(words: string[]): boolean {
  return subcommandDepth(words) > 1 && !/^[\w-]/.test(words[1] ?? '');
}

function isUnknownOutput({ writes, target }: SimpleCommand['redirects'][number]): boolean {
  return writes && target.kind === 'unknown';
}

/** Whatever may be a file's name in a text of any language. */
function wordsIn(text: string): string[] {
  const quoted = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map(([, a, b]) => a ?? b ?? '');
  const split = [text, unquoted(text)].flatMap((each) => each.split(/[\s"'`;&|<>(){},=:@!]+/));
  const words = [...split, ...split.flatMap((word) => word.split(/[[\]]/))];
  // What follows a folder that is not known, or the `a/` and `b/` of a patch.
  const tails = [...text.matchAll(/(?:[)}`]|\$\w+|[-+]{3} [ab])"?\/([\w./*-]+)/g)].map(
    ([, tail = '']) => tail,
  );
  // A value may be attached to any of the first letters, as in `-rofile`.
  const attached = words.flatMap((word) =>
    Array.from(/^-[a-z]{0,4}/i.exec(word)?.[0] ?? '', (_, index) => word.slice(index + 1)),
  );
  return [
    ...(/\s/.test(text) && text.length > 200 ? [] : [text]),
    ...quoted,
    ...tails,
    ...words,
    ...attached,
  ].filter(Boolean);
}

/** The runs of words in a text that may be command lines, such as those in `run(["git", "push"])`. */
function phrasesIn(text: string): string[][] {
  const phrases = [text.replaceAll(/["']/g, ' '), unquoted(text)].flatMap((each) =>
    each.split(/[\n;&|`(){}<>]/),
  );
  return [...new Set(phrases)].map((phrase) => phrase.split(/[\s,=![\]]+/).filter(Boolean));
}

function unquoted(text: string): string {
  return text.replaceAll('\\n', '\n').replaceAll(/["'\\]/g, '');
}

/** A plain word names a file only if there is one. Most words lead to nothing, and so need no links followed. */
async function likelyFiles(names: string[], folder: string): Promise<Target[]> {
  const present = new Set(['', '.', '..', ...(await readdir(folder).catch(() => []))]);
  const exists = (name: string): boolean => present.has(name.split('/')[0] ?? '');
  const { real } = await targetOf('.', folder);
  const absent = names.filter((name) => !exists(name) && /[./]/.test(name) && !/\s/.test(name));
  return [
    ...(await targetsOf(
      names.filter((name) => name !== '' && exists(name)),
      folder,
    )),
    ...absent.map((name) => ({ named: resolve(folder, name), real: resolve(real, name) })),
  ];
}
