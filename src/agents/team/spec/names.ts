const MAX_NAME = 32;

/** `Code Reviewer` and `codeReviewer` become `code-reviewer`. Safe in a path and a branch. May be empty. */
export function kebabCase(name: string): string {
  const words = name
    .normalize('NFKC')
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return [...(words ?? []).join('-')].slice(0, MAX_NAME).join('').replace(/-$/, '');
}
