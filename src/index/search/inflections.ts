const ENDINGS: [RegExp, string][] = [
  [/ie[sd]$/, 'y'],
  [/(?<=s|x|ch|sh)es$/, ''],
  [/(?<![su])s$/, ''],
  [/(?:ed|ing)$/, ''],
  [/(?:ed|ing)$/, 'e'],
  [/([^aeiou])\1(?:ed|ing)$/, '$1'],
  [/(?<=.{4})ment$/, ''],
  [/(?<=.{3}t)ion$/, 'e'],
  [/(?<=.{3}[cp]t)ion$/, ''],
];

const IRREGULAR =
  `begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,child children,
choose chose chosen,come came,draw drew drawn,drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,
fly flew flown,forget forgot forgotten,freeze froze frozen,get got,give gave given,go went gone going goes,grow grew grown,
hang hung,hide hid hidden,hold held,index indices,keep kept,know knew known,leave left,lose lost,make made,meet met,pay paid,
person people,run ran,say said,see saw seen,sell sold,send sent,speak spoke spoken,spend spent,take took taken,teach taught,
tell told,think thought,throw threw thrown,win won,write wrote written`
    .split(/,\s*/)
    .map((family) => family.split(' '));

/**
 * The other forms that an English word may take: `retries` gives `retry`, `retried` and `retrying`. Guesses that are
 * not words match nothing. Stemming the index instead would loosen quoted phrases and lose half-typed words.
 */
export function inflections(word: string): string[] {
  if (!/^[a-z]{3,}$/.test(word)) return [];
  const stems = ENDINGS.map(([ending, replacement]) => word.replace(ending, replacement)).filter(
    (stem) => stem !== word && stem.length >= 3 && /[aeiouy]/.test(stem),
  );
  const family = IRREGULAR.find((each) => each.some((form) => form === word || stems.includes(form))) ?? [];
  // The word itself may be a stem, whatever it ends in: `string`, `comment`.
  const bases = [word, ...stems, ...family.slice(0, 1).filter((base) => base.length >= 3)];
  const forms = new Set([...bases.flatMap(formsOf), ...bases.flatMap(nounsOf), ...family]);
  forms.delete(word);
  return [...forms];
}

function formsOf(stem: string): string[] {
  const cut = stem.slice(0, -1);
  if (/[^aeiou]y$/.test(stem)) return [stem, `${cut}ies`, `${cut}ied`, `${stem}ing`];
  if (stem.endsWith('ate')) return [stem, `${stem}s`, `${stem}d`, `${cut}ing`, `${cut}ion`];
  if (stem.endsWith('e')) return [stem, `${stem}s`, `${stem}d`, `${cut}ing`];
  const plural = /(?:s|x|ch|sh)$/.test(stem) ? `${stem}es` : `${stem}s`;
  const base = /^[^aeiou]+[aeiou][^aeiouwxy]$/.test(stem) ? stem + stem.slice(-1) : stem;
  // Stress decides whether a longer word doubles its last letter: `committed`, `edited`.
  const doubled = /[^aeiou][aeiou][^aeiouswxy]$/.test(stem) ? stem + stem.slice(-1) : base;
  return [stem, plural, `${base}ed`, `${base}ing`, `${doubled}ed`, `${doubled}ing`];
}

/** The reverse of the last `ENDINGS`, so that `deploy` finds `deployment` as that finds `deploy`. */
function nounsOf(stem: string): string[] {
  if (/.{3}[cp]t$/.test(stem)) return [`${stem}ion`];
  return stem.length >= 4 && !/(?:s|ed|ing|ment|ion)$/.test(stem) ? [`${stem}ment`] : [];
}
