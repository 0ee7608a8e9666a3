import { type Fields, fieldsOf, parseFields, stringOf, textsOf } from '../../system/fields.ts';
import { withPatchedPaths } from './patched-paths.ts';
import { wrappedScript } from './shell-wrapper.ts';
import type { TranscriptBuilder } from './transcript-builder.ts';

const EXIT_CODE = /^(?:Process exited with code|Exit code:) (\d+)/m;
const RECENT_CALLS = 16;

/** Codex records a tool call as the model made it, as the screen showed it, or both. This adds each once. */
export class CodexCalls {
  readonly #transcript: TranscriptBuilder;
  readonly #seen: Set<string>;

  constructor(transcript: TranscriptBuilder, seen: readonly string[]) {
    this.#transcript = transcript;
    this.#seen = new Set(seen);
  }

  /** The calls whose second record may be still to come. */
  get recent(): string[] {
    return [...this.#seen].slice(-RECENT_CALLS);
  }

  addResponseItem(item: Fields): void {
    const id = stringOf(item.call_id) ?? stringOf(item.id) ?? '';
    const name = stringOf(item.name) ?? 'shell';
    switch (item.type) {
      case 'function_call':
        this.#call(id, name, parseFields(stringOf(item.arguments) ?? '') ?? {});
        break;
      case 'custom_tool_call':
        this.#call(id, name, { input: item.input });
        break;
      case 'local_shell_call':
        this.#call(id, name, fieldsOf(item.action));
        break;
      case 'web_search_call':
        this.#call(id, 'web_search', fieldsOf(item.action));
        this.#transcript.result(id, '', item.status === 'failed');
        break;
      case 'function_call_output':
      case 'custom_tool_call_output':
      case 'local_shell_call_output':
        this.#result(id, item.output);
    }
  }

  addCompleted(item: Fields): void {
    const id = stringOf(item.id) ?? '';
    // A `!` command is the user's own, not a call.
    if (this.#seen.has(id) || item.source === 'user_shell') return;
    if (item.type === 'CommandExecution') this.#call(id, 'shell', { command: item.command });
    else if (item.type === 'FileChange')
      this.#call(id, 'apply_patch', { paths: Object.keys(fieldsOf(item.changes)), changes: item.changes });
    else return;
    const failed = item.status === 'failed' || item.status === 'declined';
    this.#transcript.result(id, stringOf(item.aggregated_output) ?? '', failed);
  }

  #call(id: string, name: string, args: Fields): void {
    this.#seen.add(id);
    const command = wrappedScript(args.command);
    this.#transcript.call(id, name, withPatchedPaths(command ? { ...args, command } : args));
  }

  /** Older versions wrap a command's output in JSON, and newer ones put its exit code in a heading. */
  #result(id: string, output: unknown): void {
    const text = textsOf(fieldsOf(output).content ?? output).join('\n');
    const wrapped = text.startsWith('{"output":') ? parseFields(text) : undefined;
    const exitCode = fieldsOf(wrapped?.metadata).exit_code ?? EXIT_CODE.exec(text.slice(0, 200))?.[1] ?? 0;
    this.#transcript.result(
      id,
      typeof wrapped?.output === 'string' ? wrapped.output : text,
      Number(exitCode) !== 0,
    );
  }
}
