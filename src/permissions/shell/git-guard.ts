import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { probe } from './probe.ts';

type Setting = [key: string, value: string];

const MAX_SUBMODULE_DEPTH = 5;
const ALWAYS: Setting[] = [
  ['core.fsmonitor', ''],
  ['core.hookspath', '/dev/null'],
];

/** The settings through which a reading command starts a program, each with a harmless value. */
const HARMLESS_VALUES: [RegExp, string][] = [
  [/^core\.fsmonitor$/, ''],
  [/^filter\..*\.(clean|smudge|process)$/s, ''],
  [/^filter\..*\.required$/s, 'false'],
  [/^diff\..*\.textconv$/s, 'cat'],
  // An external diff cannot be unset from the environment, only replaced.
  [/^diff\.(external|.*\.command)$/s, 'show() { diff -u -L "a/$1" -L "b/$1" -- "$2" "$5"; true; }; show'],
  [/^(gpg\.(.*\.)?program|merge\..*\.driver)$/s, 'false'],
  [/^hook\..*\.command$/s, 'true'],
];
/** Programs that git-lfs would start, and names that are not text and so cannot be overridden. */
const UNGUARDABLE = /^lfs\.(extension|customtransfer)\.|\uFFFD/;

export interface GitGuard {
  /** Keeps git from starting anything that the repositories name. */
  env: Record<string, string>;
  /** Whether they name anything. */
  needed: boolean;
}

/** Makes reading safe in repositories that someone else may have configured. Nothing if that cannot be done. */
export async function guardGit(folders: string[], env: NodeJS.ProcessEnv): Promise<GitGuard | undefined> {
  const guarded = probingEnv(env);
  const overrides: Setting[] = [];
  let hooked = false;

  async function inspect(folder: string, depth: number): Promise<boolean> {
    const keys = await repositoryKeys(folder, guarded);
    if (!keys || depth > MAX_SUBMODULE_DEPTH || keys.some((key) => UNGUARDABLE.test(key))) return false;
    if (keys.length === 0 && depth === 0 && !(await probe(['git', 'rev-parse'], folder, guarded)))
      return true;
    // It would show files from somewhere else. Submodules have it by design.
    if (depth === 0 && keys.includes('core.worktree')) return false;
    for (const key of keys) {
      const harmless = HARMLESS_VALUES.find(([pattern]) => pattern.test(key));
      if (harmless) overrides.push([key, harmless[1]]);
    }
    const [hook = ''] =
      (await probe(['git', 'rev-parse', '--git-path', 'hooks/post-index-change'], folder, env)) ?? [];
    hooked ||= existsSync(resolve(folder, hook.trimEnd()));

    const entries = await probe(['git', 'ls-files', '--stage', '-z', '--', ':/'], folder, guarded);
    for (const entry of entries?.filter((each) => each.startsWith('160000')) ?? []) {
      const submodule = resolve(folder, entry.slice(entry.indexOf('\t') + 1));
      if (submodule.includes('\uFFFD')) return false;
      if (existsSync(resolve(submodule, '.git')) && !(await inspect(submodule, depth + 1))) return false;
    }
    return entries !== undefined;
  }

  for (const folder of folders) if (existsSync(folder) && !(await inspect(folder, 0))) return undefined;
  return { env: environmentOf([...ALWAYS, ...overrides]), needed: hooked || overrides.length > 0 };
}

/** Safe for look-ups that list names, and read no file's contents. */
export function probingEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, ...environmentOf(ALWAYS) };
}

/** The keys that the repository sets. Nothing if this git is too old to take overrides. */
async function repositoryKeys(folder: string, env: NodeJS.ProcessEnv): Promise<string[] | undefined> {
  const fields = await probe(['git', 'config', '--list', '--show-scope', '--name-only', '-z'], folder, env);
  if (!fields?.includes('command')) return undefined;
  return fields.filter((_, index) => index % 2 === 1 && /^(local|worktree)$/.test(fields[index - 1] ?? ''));
}

function environmentOf(settings: Setting[]): Record<string, string> {
  const pairs = settings.flatMap(([key, value], index): Setting[] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...Object.fromEntries(pairs),
    GIT_CONFIG_COUNT: String(settings.length),
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone fetches what it lacks, through a transport that the repository chooses.
    GIT_ALLOW_PROTOCOL: 'none',
  };
}
