// The package's own types bring in the browser's globals, which clash with Node's. tsconfig.json points here instead.
interface Highlighter {
  newInstance(): Highlighter;
  registerLanguage(name: string, definition: unknown): void;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

declare const core: Highlighter;
export default core;
