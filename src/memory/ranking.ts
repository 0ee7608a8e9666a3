import { type Bm25, idf, normalised, termWeight } from '../index/search/bm25.ts';
import { inflections } from '../index/search/inflections.ts';
import { fold } from '../index/search/matcher.ts';
import { isStopWord } from '../index/search/stop-words.ts';
import { UNSPACED } from '../index/words.ts';
import { oneLine } from '../system/text.ts';
import type { Note } from './note.ts';

const PREVIEW = 200;
const MAX_PROMPT = 4000;
const HEADER_WEIGHT = 3;
const NOTE: Bm25 = { saturation: 1.2, lengthEffect: 0.5 };
/** A note far behind the best one is noise. */
const LEAST_SHARE = 0.4;
const WORD = new RegExp(`${UNSPACED.source}+|(?:(?!${UNSPACED.source})[\\p{L}\\p{N}\\p{M}])+`, 'gu');
/** Words of any request, which say nothing of its subject. */
const FILLER = new Set(
  'add all change fix get go help let make need no not now ok okay please run see thanks try use want yes'.split(
    ' ',
  ),
);

interface NoteTerms {
  counts: Map<string, number>;
  length: number;
}

const profiles = new WeakMap<Note, NoteTerms>();

/** The notes that hold every word of the query, in any case and as part of a word too. Whole phrases come first. */
export function searchNotes(notes: Note[], query: string): { note: Note; preview: string }[] {
  const phrase = fold(query.normalize());
  const words = phrase.split(/\s+/);
  return notes
    .map((note) => ({ note, text: fold(`${headerOf(note)}\n${note.body}`.normalize()) }))
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .toSorted((a, b) => Number(b.text.includes(phrase)) - Number(a.text.includes(phrase)))
    .map(({ note }) => {
      const start = Math.max(0, fold(note.body).indexOf(words[0] ?? '') - PREVIEW / 4);
      return { note, preview: oneLine(`${start > 0 ? '…' : ''}${note.body.slice(start)}`, PREVIEW) };
    });
}

/** The notes that bear on a message, best first, by BM25. One word in a body is not enough, unless it is rare. */
export function relevantNotes(notes: Note[], prompt: string): Note[] {
  const words = [...new Set(wordsOf(prompt.slice(0, MAX_PROMPT)))];
  const terms = words.filter((word) => !FILLER.has(word)).map((word) => [word, ...inflections(word)]);
  const rated = notes.map((note) => ({ note, ...profileOf(note), score: 0, evidence: 0 }));
  const usualLength = rated.reduce((sum, { length }) => sum + length, 0) / rated.length;
  for (const forms of terms) {
    const holders = rated
      .map((each) => ({ each, count: forms.reduce((sum, form) => sum + (each.counts.get(form) ?? 0), 0) }))
      .filter(({ count }) => count > 0);
    const weight = idf(holders.length, notes.length);
    const telling = holders.length === 1 && terms.length <= 3;
    for (const { each, count } of holders) {
      each.score += weight * termWeight(normalised(count, each.length / usualLength, NOTE), NOTE);
      each.evidence += count >= HEADER_WEIGHT || telling ? 2 : 1;
    }
  }
  const ranked = rated.filter(({ evidence }) => evidence >= 2).toSorted((a, b) => b.score - a.score);
  const least = (ranked[0]?.score ?? 0) * LEAST_SHARE;
  return ranked.filter(({ score }) => score >= least).map(({ note }) => note);
}

function profileOf(note: Note): NoteTerms {
  const known = profiles.get(note);
  if (known) return known;
  const body = wordsOf(note.body);
  const counts = new Map<string, number>();
  for (const word of wordsOf(headerOf(note))) counts.set(word, HEADER_WEIGHT);
  for (const word of body) counts.set(word, (counts.get(word) ?? 0) + 1);
  const profile = { counts, length: body.length + 1 };
  profiles.set(note, profile);
  return profile;
}

function headerOf({ file, name, description }: Note): string {
  return `${file.replace(/\.md$/, '')}\n${name}\n${description}`;
}

/** A script without spaces is taken two characters at a time. */
function wordsOf(text: string): string[] {
  return (fold(text.normalize()).match(WORD) ?? []).flatMap((word) => {
    if (!UNSPACED.test(word)) return word.length > 1 && !isStopWord(word) ? [word] : [];
    return Array.from({ length: word.length - 1 }, (_, at) => word.slice(at, at + 2));
  });
}
