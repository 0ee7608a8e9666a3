/** A message on its way from a session to one of its sub-agents, or from one member of its team to another. */
export interface Outgoing {
  id: string;
  at: number;
  /** Absent unless it is a team's mail: the recipient then takes it as its user's message. */
  from?: string;
  /** A sub-agent's handle, or a name in the team. */
  to: string;
  /** One line, for the mail log. */
  text: string;
  body: string;
  /** Whether it gives a member work to report on. */
  assigns: boolean;
}

/**
 * Keeps each message on disk until its recipient says `delivered`. Whoever is unsure sends it again under the same
 * id, which an inbox takes only once.
 */
export interface Outbox {
  add(message: Outgoing): void;
  /** Oldest first. */
  pending(to: string): Outgoing[];
  /** Ends the wait, with a `failure` if it was given up. Returns the message if it was still pending. */
  settle(to: string, id: string, failure?: string): Outgoing | undefined;
  /** Deletes all that was ever sent to this recipient. */
  forget(to: string): void;
}
