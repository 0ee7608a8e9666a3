import { z } from 'zod';
import type { Feature, SessionHost, Slot } from '../protocol/feature.ts';
import { type SessionFlags, sessionFlagsSchema } from '../protocol/target.ts';
import type { SessionRecord } from '../store/session-record.ts';
import { messageOf } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

/** Only the flags that can hold no key. */
const keptSchema = z.object({
  flags: sessionFlagsSchema.pick({ allow: true, deny: true, appendSystemPrompt: true }),
  /** Still true after a crash. */
  isOpen: z.boolean(),
});
type Kept = z.infer<typeof keptSchema>;

/**
 * Keeps a run's rules and instructions with its session, because whoever starts the next host may never have seen them.
 * They last until the user resumes the session after it has closed in order.
 */
export class KeptFlags {
  /** The flags to open the session with. */
  readonly flags: SessionFlags;
  readonly #slot: Slot<Kept>;
  readonly #given: SessionFlags;

  constructor(record: SessionRecord, given: SessionFlags, continuesRun = false) {
    this.#slot = record.slot('run-flags', keptSchema);
    this.#given = given;
    const { flags: kept, isOpen } = this.#slot.get() ?? {};
    // A client that only goes on may hold the flags of an earlier run. One that resumes has just been given its own.
    if (continuesRun) this.flags = { ...given, ...kept };
    else this.flags = isOpen ? { ...given, ...kept, ...keptPart(given) } : given;
  }

  feature(host: SessionHost): Feature {
    const save = (isOpen: boolean): void => {
      const flags = keptPart(this.flags);
      if (Object.keys(flags).length === 0 && !this.#slot.get()) return;
      try {
        this.#slot.set({ flags, isOpen });
      } catch (error) {
        // A session can still be read on a full disk.
        const text = `This run's rules and instructions would not outlast a restart. ${messageOf(error)}`;
        if (isOpen) host.tell(text, { level: 'warning', passing: true });
      }
    };
    return {
      open: () => {
        save(true);
        const inForce = describe(this.flags);
        if (inForce !== describe(this.#given)) host.tell(`Still in force: ${inForce}`, { passing: true });
      },
      close: async () => save(false),
    };
  }
}

/** Without the absent ones, which would hide another's when spread. */
function keptPart(flags: SessionFlags): Kept['flags'] {
  return Object.fromEntries(
    Object.entries(keptSchema.shape.flags.parse(flags)).filter(([, value]) => value !== undefined),
  );
}

function describe({ allow = [], deny = [], appendSystemPrompt }: SessionFlags): string {
  const flags = [
    ...allow.map((rule) => `--allow ${rule}`),
    ...deny.map((rule) => `--deny ${rule}`),
    ...(appendSystemPrompt ? ['--append-system-prompt'] : []),
  ];
  return oneLine(flags.join(', '));
}
