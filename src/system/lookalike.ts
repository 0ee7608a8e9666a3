/** Text with the characters that a model cannot tell apart made the same. Line feeds stay where they are. */
export function foldLookalikes(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\p{Space_Separator}/gu, ' ')
    .replace(/[\u2018-\u201b\u02bc\u2032]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\p{Dash_Punctuation}\u2212]/gu, '-');
}

/** A JSON string in ASCII alone, which a model can copy into a call exactly. */
export function spelledOut(text: string): string {
  return JSON.stringify(text).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
