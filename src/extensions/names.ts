import { clip } from '../system/text.ts';

/** A skill, command or agent type, as the user and the model know it. */
export interface Named {
  name: string;
  /** Other names that call it, unless they are ambiguous. Rules may use them too. */
  aliases?: string[];
  description: string;
}

/** In characters, whatever the window. */
const SMALLEST_LISTING = 4000;
/** About 3% of the window, at four characters to a token. */
const CHARACTERS_PER_TOKEN_OF_WINDOW = 0.12;
const ASSUMED_WINDOW = 128_000;
const SHORTEST_DESCRIPTION = 40;

/** One word that can be typed after a slash. macOS stores accents in file names decomposed. */
export function slugOf(name: string): string {
  const words = name
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_:+.-]+/gu);
  return words?.join('-') ?? '';
}

/** The first is the name. A plugin's has the plugin's name before it, as in Claude Code. */
export function namesFor(given: string[], plugin?: string): Pick<Named, 'name' | 'aliases'> {
  const prefixed = plugin ? given.map((name) => `${plugin}:${name}`) : [];
  const all = [...prefixed, ...given].map((name) => name.toLowerCase());
  const [name = '', ...aliases] = new Set([...all.map(slugOf), ...all]);
  return { name, aliases };
}

export function findNamed<Value extends Named>(values: Value[], given: string): Value | undefined {
  const wanted = slugOf(given);
  const named =
    values.find(({ name }) => name === given) ?? values.find(({ name }) => slugOf(name) === wanted);
  if (named) return named;
  const known = values.filter(({ aliases }) => aliases?.some((alias) => slugOf(alias) === wanted));
  // A plugin does not take a name away from the user's own files.
  const own = known.filter(({ name }) => !name.includes(':'));
  return own[0] ?? (known.length === 1 ? known[0] : undefined);
}

/** A line for each, in a share of the model's window. The longest descriptions shrink first, and no name goes. */
export async function listing(
  values: Named[],
  contextWindow?: () => Promise<number | undefined>,
  bullet = '',
): Promise<string> {
  const within = (limit: number): string =>
    values.map(({ name, description }) => `${bullet}${name}: ${clip(description, limit)}`).join('\n');
  const whole = within(Infinity);
  // Learning the window may take a request.
  if (whole.length <= SMALLEST_LISTING) return whole;
  const window = (await contextWindow?.()) ?? ASSUMED_WINDOW;
  const budget = Math.max(SMALLEST_LISTING, window * CHARACTERS_PER_TOKEN_OF_WINDOW);
  if (whole.length <= budget) return whole;

  const lengths = values.map(({ description }) => description.length).toSorted((a, b) => a - b);
  let room = budget - (whole.length - lengths.reduce((sum, length) => sum + length, 0));
  let left = lengths.length;
  for (const length of lengths) {
    if (length > room / left) break;
    room -= length;
    left--;
  }
  const share = Math.floor(room / left);
  return share < SHORTEST_DESCRIPTION ? values.map(({ name }) => name).join(', ') : within(share);
}
