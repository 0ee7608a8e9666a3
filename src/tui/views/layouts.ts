/** How each source was last laid out. Doing it again on every key would be slow. */
export class Layouts<Source extends object, Layout = string[]> {
  readonly #known = new WeakMap<Source, { width: number; layout: Layout }>();

  of(source: Source, width: number, layOut: () => Layout): Layout {
    const known = this.#known.get(source);
    if (known?.width === width) return known.layout;
    const layout = layOut();
    this.#known.set(source, { width, layout });
    return layout;
  }
}
