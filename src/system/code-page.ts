import { detectEncoding, type Encoding } from './encoding.ts';

const SAMPLE_BYTES = 16 * 1024;
/** Out of 100. chardet gives 10 to any multi-byte encoding in which a few bytes merely are valid. */
const MIN_CONFIDENCE = 11;

/**
 * As `detectEncoding`, but guesses the code page of text that is not Unicode. A guess is taken only if the
 * bytes survive decoding and encoding, so a wrong one shows wrong letters and damages nothing.
 */
export async function guessEncoding(bytes: Buffer): Promise<Encoding | undefined> {
  const plain = detectEncoding(bytes);
  if (plain?.charset !== 'latin1' || plain.bom.length > 0) return plain;

  const [{ default: chardet }, { default: iconv }] = await Promise.all([
    import('chardet'),
    import('iconv-lite'),
  ]);
  const [best] = chardet.analyse(foreignLines(bytes));
  if (!best || best.confidence < MIN_CONFIDENCE || !iconv.encodingExists(best.name)) return plain;
  const { name } = best;
  const codePage = {
    name,
    decode: (body: Buffer): string => iconv.decode(body, name),
    encode: (text: string): Buffer => iconv.encode(text, name),
  };
  return codePage.encode(codePage.decode(bytes)).equals(bytes) ? { ...plain, codePage } : plain;
}

/** Tells the model that letters may be wrong, for text that is not Unicode. */
export function guessNote({ charset, codePage }: Encoding): string | undefined {
  if (charset !== 'latin1') return undefined;
  return `[Not UTF-8. Shown as ${codePage?.name ?? 'Latin-1'}, which is a guess: letters outside ASCII may be wrong. Edits keep the other bytes.]`;
}

/** Code is mostly ASCII, which would outvote its comments and strings. */
function foreignLines(bytes: Buffer): Buffer {
  const lines = bytes.toString('latin1').split('\n');
  const foreign = lines.filter((line) => /[\x80-\xff]/.test(line));
  return Buffer.from(foreign.join('\n').slice(0, SAMPLE_BYTES), 'latin1');
}
