// Takes the place of Ink's search for the part of a row that changed (see scripts/build/patches.js). Splitting both
// versions into graphemes costs more than sending the hundred bytes that it could save.

/** Erases first: after a row that fills the width, erasing would take its last cell. */
export default function redrawRow(_previous: string, next: string): string {
  return `\r\u001b[K${next}`;
}
