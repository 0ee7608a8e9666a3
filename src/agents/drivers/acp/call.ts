import { resolve } from 'node:path';
import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import type { ApprovalRequest, DriverTerms } from '../../../protocol/driver.ts';
import type { Access } from '../../../protocol/tool.ts';
import type { ToolCall } from '../../../protocol/transcript.ts';
import { type Diff, diffTexts } from '../../../workspace/diff.ts';
import { titled } from '../../../tools/title.ts';
import { accessOf, callOf, commandIn, type ToolUse } from '../tool-use.ts';
import type { Dialect, Identity } from './dialect.ts';

const NAME_OF_KIND = new Map([
  ['read', 'read'],
  ['edit', 'edit'],
  ['delete', 'edit'],
  ['move', 'edit'],
  ['search', 'grep'],
  ['execute', 'bash'],
  ['fetch', 'web_fetch'],
  ['think', 'think'],
]);
const ON_FILES = ['read', 'edit', 'write', 'grep', 'glob', 'ls'];
const NEED_A_PATH = ['read', 'edit', 'write'];
const PATH_KEYS = ['path', 'filePath', 'file_path', 'movePath'];
const MEANINGLESS = /^\s*($|[[{]|(unknown|undefined)\b)/i;

/** One tool call, pieced together from its updates and its permission requests. */
export class AcpCall {
  readonly id: string;
  readonly #dialect: Dialect;
  readonly #terms: DriverTerms;
  readonly #paths = new Set<string>();
  #firstTitle = '';
  #title = '';
  #kind: string | undefined;
  #note = '';
  #args: Fields = {};
  #changes: Fields[] = [];
  output = '';

  constructor(id: string, dialect: Dialect, terms: DriverTerms) {
    this.id = id;
    this.#dialect = dialect;
    this.#terms = terms;
  }

  absorb(update: Fields): void {
    const content = listOf(update.content);
    const input = fieldsOf(update.rawInput);
    const changes = content.filter(({ type }) => type === 'diff');
    const text = content.flatMap((block) => stringOf(fieldsOf(block.content).text) ?? []).join('\n');
    const hasEnded = update.status === 'completed' || update.status === 'failed';

    this.#title = stringOf(update.title) ?? this.#title;
    this.#firstTitle ||= this.#title;
    if (update.kind !== 'other') this.#kind = stringOf(update.kind) ?? this.#kind;
    if (!hasEnded) this.#note ||= text;
    if (hasEnded || update.sessionUpdate === 'tool_call_update') {
      this.output = text || (stringOf(update.rawOutput) ?? this.output);
    }
    // The diff that was asked about has the whole file, where the result may have only the replaced words.
    if (changes.length > 0 && !(hasEnded && this.#changes.length > 0)) this.#changes = changes;
    this.#args = { ...this.#args, ...input };
    for (const each of [input, ...changes, ...listOf(input.files), ...listOf(update.locations)]) {
      for (const path of PATH_KEYS.map((key) => stringOf(each[key]))) {
        if (path) this.#paths.add(resolve(this.#terms.workspace, path));
      }
    }
  }

  get call(): ToolCall {
    const use = this.#use();
    const call = callOf(use, this.#terms);
    const speaksForItself = use.path !== undefined || Object.values(use.args).some(Boolean);
    return speaksForItself || MEANINGLESS.test(this.#title) ? call : { ...call, title: titled(this.#title) };
  }

  get diff(): Diff | undefined {
    if (this.#changes.length === 0) return undefined;
    const diffs = this.#changes.map(({ path, oldText, newText }) => {
      const diff = diffTexts(stringOf(oldText) ?? '', stringOf(newText) ?? '');
      return this.#changes.length > 1 ? { ...diff, text: `${String(path)}\n${diff.text}` } : diff;
    });
    return diffs.reduce((all, { text, added, removed }) => ({
      text: `${all.text}\n${text}`,
      added: all.added + added,
      removed: all.removed + removed,
    }));
  }

  get hasFailed(): boolean {
    return this.#identity()?.failed ?? false;
  }

  get request(): ApprovalRequest {
    return { call: this.call, access: this.#access(), diff: this.diff?.text };
  }

  #access(): Access {
    const use = this.#use();
    const access = accessOf(use, this.#terms);
    const cwd = stringOf(use.args.workdir) ?? stringOf(use.args.cwd);
    if (access.command) return { ...access, command: commandIn(cwd, access.command, this.#terms) };
    if (access.paths && this.#paths.size > 0) return { ...access, paths: [...this.#paths] };
    // A file that is not named could be any file.
    return NEED_A_PATH.includes(use.name) ? { effect: 'execute' } : access;
  }

  #identity(): Identity | undefined {
    return this.#dialect.identify?.({
      id: this.id,
      firstTitle: this.#firstTitle,
      title: this.#title,
      note: this.#note,
    });
  }

  #use(): ToolUse {
    const { id } = this;
    const own = this.#identity();
    const name = own?.name ?? NAME_OF_KIND.get(this.#kind ?? '') ?? 'tool';
    const [path] = ON_FILES.includes(name) ? this.#paths : [];
    return { id, name, args: { ...this.#args, ...own?.args }, path, internal: own?.internal };
  }
}
