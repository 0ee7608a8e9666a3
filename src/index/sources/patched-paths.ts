import { type Fields, stringOf } from '../../system/fields.ts';

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function patchedPaths(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim());
}

/** An `apply_patch` call names its files only inside the patch. This adds them to its arguments as `paths`. */
export function withPatchedPaths(args: Fields): Fields {
  const patch = stringOf(args.input) ?? stringOf(args.patchText) ?? stringOf(args.patch) ?? '';
  const paths = patchedPaths(patch);
  return paths.length > 0 ? { ...args, paths } : args;
}
