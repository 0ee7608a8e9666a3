const ENDINGS: [RegExp, string][] = [
  [/ie[sd]$/, 'y'],
  [/(?<=s|x|ch|sh)es$/, ''],
  [/(?<![su])s$/, ''],
  [/(?:ed|ing)$/, ''],
  [/(?:ed|ing)$/, 'e'],
  [/([^aeiou])\1(?:ed|ing)$/, '$1'],
];

/**
 * The other forms that an English word may take: `retries` gives `retry`, `retried` and `retrying`. Guesses that are
 * not words match nothing. Stemming the index instead would loosen quoted phrases and lose half-typed words.
 */
export function inflections(word: string): string[] {
  if (!/^[a-z]{3,}$/.test(word)) return [];
  const stems = ENDINGS.map(([ending, replacement]) => word.replace(ending, replacement)).filter(
    (stem) => stem !== word && stem.length >= 3 && /[aeiouy]/.test(stem),
  );
  const forms = new Set((stems.length > 0 ? stems : [word]).flatMap(formsOf));
  forms.delete(word);
  return [...forms];
}

function formsOf(stem: string): string[] {
  const cut = stem.slice(0, -1);
  if (/[^aeiou]y$/.test(stem)) return [stem, `${cut}ies`, `${cut}ied`, `${stem}ing`];
  if (stem.endsWith('e')) return [stem, `${stem}s`, `${stem}d`, `${cut}ing`];
  const plural = /(?:s|x|ch|sh)$/.test(stem) ? `${stem}es` : `${stem}s`;
  const base = /^[^aeiou]+[aeiou][^aeiouwxy]$/.test(stem) ? stem + stem.slice(-1) : stem;
  return [stem, plural, `${base}ed`, `${base}ing`];
}
