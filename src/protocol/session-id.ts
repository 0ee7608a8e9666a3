/** `baton find` lists a session as `baton:<id>`, and that is taken wherever an id is. */
export function bareId(name: string): string {
  return name.replace(/^baton:/, '');
}
