export function loadMarked(): typeof import('marked');
