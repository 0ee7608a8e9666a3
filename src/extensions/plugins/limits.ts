import { UserError } from '../../system/errors.ts';

const MAX_FILES = 50_000;
const MAX_MEGABYTES = 500;
const MAX_DEPTH = 40;

/** Counts what is about to be written, and throws once it is more than any plugin needs. */
export function sizeGuard(): (path: string, bytes: number) => void {
  let files = 0;
  let total = 0;
  return (path, bytes) => {
    total += bytes;
    if (++files > MAX_FILES) throw new UserError(`It is over the limit of ${MAX_FILES} files.`);
    if (total > MAX_MEGABYTES * 1024 * 1024)
      throw new UserError(`It is over the limit of ${MAX_MEGABYTES} MB.`);
    if (path.split('/').length > MAX_DEPTH) throw new UserError(`Its folders go over ${MAX_DEPTH} deep.`);
  };
}

/** A name becomes a folder, and the prefix of commands and tools. */
export function checkedName(name: unknown): string {
  if (typeof name === 'string' && /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name)) return name;
  throw new UserError(
    `${JSON.stringify(name)?.slice(0, 100) ?? 'Nothing'} cannot be a name: use up to 64 letters, digits, dots and hyphens.`,
  );
}
