import * as marked from 'marked';

/** In the built program, marked is not run until this is first called (see scripts/build/patches.js). */
export const loadMarked = (): typeof marked => marked;
