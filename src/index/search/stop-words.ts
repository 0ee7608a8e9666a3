const QUESTION_WORDS =
  'what when where which who whom whose why how did does do is are was were has have had';
const OTHERS = `a about also am an and any as at be been being but by can could d doing for from he her hers him his i
  if in into it its just ll m me might my of on or our re s she should so some t than that the their them then there
  these they this those to us ve we will with would you your`;

const questionWords = new Set(QUESTION_WORDS.split(' '));
const stopWords = new Set([...questionWords, ...OTHERS.split(/\s+/)]);

/** English words that shape a sentence and say nothing of its subject. */
export function isStopWord(word: string): boolean {
  return stopWords.has(word);
}

/** A question, or any sentence in plain words, as opposed to a list of keywords. */
export function isQuestion(text: string): boolean {
  const words = text.trim().toLowerCase().split(/\s+/);
  if (words.length > 4 && words.filter(isStopWord).length > 1) return true;
  return words.length > 3 && (questionWords.has(words[0] ?? '') || /\?\s*$/.test(text));
}
