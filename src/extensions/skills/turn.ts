import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Rules } from '../../protocol/rules.ts';

interface TurnTerms {
  allow: string[];
  deny: string[];
  model?: string;
}

/** Whoever chooses the session's model. */
interface Models {
  useForTurn(name: string | undefined): void;
}

/** What the skills of this turn have changed. It all ends with the run, or with the user's next message. */
export class SkillTurn implements Feature {
  /** The instructions of the latest message's command, whose `@files` are attached like the message's own. */
  instructions = '';
  readonly #host: SessionHost;
  readonly #models: Models;
  #terms: TurnTerms[] = [];

  constructor(host: SessionHost, models: Models) {
    this.#host = host;
    this.#models = models;
  }

  /** The user's rules with the skills' added. Deny rules win, as ever. */
  rulesWith<Given extends Rules>(rules: Given): Given {
    return {
      ...rules,
      allow: [...rules.allow, ...this.#terms.flatMap(({ allow }) => allow)],
      deny: [...rules.deny, ...this.#terms.flatMap(({ deny }) => deny)],
    };
  }

  /** Returns the way to take them back. */
  add(terms: TurnTerms): () => void {
    if (terms.model || terms.allow.length + terms.deny.length > 0) this.#set([...this.#terms, terms]);
    return () => this.#set(this.#terms.filter((each) => each !== terms));
  }

  readonly observe: Feature['observe'] = ({ type }) => {
    if (type === 'run-end') this.#end();
  };

  readonly beforeTurn: Feature['beforeTurn'] = async () => void this.#end();

  #end(): void {
    this.instructions = '';
    if (this.#terms.length > 0) this.#set([]);
  }

  #set(terms: TurnTerms[]): void {
    this.#terms = terms;
    this.#models.useForTurn(terms.findLast(({ model }) => model)?.model);
    // The event is what passes the rules on to running children.
    this.#host.update({});
  }
}
