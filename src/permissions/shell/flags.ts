/** The flags with which a program only reads. None of them takes a file. */
export interface ProgramSyntax {
  /** As for getopt: a colon follows a letter that takes a value. */
  short?: string;
  /** Separated by spaces. `=` follows one that takes the next argument as its value. */
  long?: string;
  /** Its operands are `text`, or a `pattern` and then files. By default they are all files. */
  operands?: 'text' | 'pattern';
  maxOperands?: number;
  /** The flags that make it read whole folders, or `true` if it always does. */
  sweeps?: true | string[];
}

export interface ReadOnlyCall {
  files: string[];
  sweeps: boolean;
  flags?: string[];
}

/** What a call reads. Nothing if it has a flag that is not known to be safe. */
export function parseReadOnly(syntax: ProgramSyntax, args: readonly string[]): ReadOnlyCall | undefined {
  const flags: string[] = [];
  const operands: string[] = [];
  const rest = [...args];
  for (let arg; (arg = rest.shift()) !== undefined;) {
    if (arg === '--') operands.push(...rest.splice(0));
    else if (!/^-./s.test(arg)) operands.push(arg);
    else {
      const found = arg.startsWith('--') ? longFlag(syntax, arg) : shortFlags(syntax, arg);
      // A value that looks like a flag is one, to a version of the program that wants no value there.
      if (!found || (found.takesNext && /^-(?!\d+$)./s.test(rest.shift() ?? ''))) return undefined;
      flags.push(...found.names);
    }
  }
  if (operands.length > (syntax.maxOperands ?? Infinity)) return undefined;
  const has = (names: string[]): boolean => names.some((name) => flags.includes(name));
  if (syntax.operands === 'pattern' && !has(['e', 'regexp', 'files'])) operands.shift();
  return {
    files: syntax.operands === 'text' ? [] : operands,
    sweeps: syntax.sweeps === true || has(syntax.sweeps ?? []),
    flags,
  };
}

interface Flags {
  names: string[];
  takesNext: boolean;
}

function longFlag({ long = '' }: ProgramSyntax, arg: string): Flags | undefined {
  const [name = '', value] = arg.slice(2).split('=');
  const known = long.split(/\s+/).find((each) => each === name || each === `${name}=`);
  return known ? { names: [name], takesNext: known.endsWith('=') && value === undefined } : undefined;
}

function shortFlags({ short = '' }: ProgramSyntax, arg: string): Flags | undefined {
  const names: string[] = [];
  for (const letter of arg.slice(1)) {
    if (letter === ':' || !short.includes(letter)) return undefined;
    names.push(letter);
    if (short.includes(`${letter}:`)) return { names, takesNext: names.length === arg.length - 1 };
  }
  return { names, takesNext: false };
}
