import { isUtf8 } from 'node:buffer';
import { UserError } from './errors.ts';

type Charset = 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';

export interface Encoding {
  charset: Charset;
  bom: Buffer;
  /** Takes the place of Latin-1, where `guessEncoding` found a better fit. */
  codePage?: { name: string; decode(bytes: Buffer): string; encode(text: string): Buffer };
}

export const UTF8: Encoding = { charset: 'utf-8', bom: Buffer.alloc(0) };

const MARKED: Encoding[] = [
  { charset: 'utf-8', bom: Buffer.of(0xef, 0xbb, 0xbf) },
  { charset: 'utf-16le', bom: Buffer.of(0xff, 0xfe) },
  { charset: 'utf-16be', bom: Buffer.of(0xfe, 0xff) },
];
const SAMPLE_BYTES = 8192;

/**
 * An encoding in which the bytes survive decoding and encoding unchanged, or nothing for a binary file.
 * Whatever is not Unicode counts as Latin-1, which has a character for every byte.
 */
export function detectEncoding(bytes: Buffer): Encoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const marked = MARKED.find(({ bom }) => bom.equals(sample.subarray(0, bom.length)));
  const charset = marked?.charset ?? unmarkedCharset(sample);
  const encoding = { charset, bom: marked?.bom ?? UTF8.bom };
  if (charset !== 'utf-8' && bytes.length % 2 === 1) return undefined;

  const start = decode(sample, encoding);
  if (start.includes('\0') || start.startsWith('%PDF-')) return undefined;
  return charset === 'utf-8' && !isUtf8(bytes) ? { ...encoding, charset: 'latin1' } : encoding;
}

/** In UTF-16, mostly ASCII text has a zero in every other byte. */
function unmarkedCharset(sample: Buffer): Charset {
  if (!sample.includes(0)) return 'utf-8';
  const mostlyAscii = (charset: Charset): boolean => {
    const text = decode(sample.subarray(0, sample.length & ~1), { ...UTF8, charset });
    return text.replace(/[^\t\n\r -~]/g, '').length > 0.7 * text.length;
  };
  return (['utf-16le', 'utf-16be'] as const).find(mostlyAscii) ?? 'utf-8';
}

export function decode(bytes: Buffer, { charset, bom, codePage }: Encoding): string {
  const body = bytes.subarray(bom.length);
  if (codePage) return codePage.decode(body);
  return charset === 'utf-16be' ? Buffer.from(body).swap16().toString('utf-16le') : body.toString(charset);
}

export function encode(text: string, encoding: Encoding): Buffer {
  const { charset, bom, codePage } = encoding;
  const bytesOf = (part: string): Buffer =>
    codePage?.encode(part) ??
    (charset === 'utf-16be' ? Buffer.from(part, 'utf-16le').swap16() : Buffer.from(part, charset));
  const isLost = (character: string): boolean =>
    decode(bytesOf(character), { ...encoding, bom: UTF8.bom }) !== character;
  const lost = charset === 'latin1' && [...new Set(text)].find(isLost);
  if (lost) {
    throw new UserError(
      `The file is not UTF-8, and as ${codePage?.name ?? 'Latin-1'} it cannot hold "${lost}". Use an escape or another character, or convert the file first.`,
    );
  }
  return Buffer.concat([bom, bytesOf(text)]);
}
