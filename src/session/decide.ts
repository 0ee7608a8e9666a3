interface Situation {
  /** Present while the run waits for a usage limit to be lifted. */
  limit?: 'in force' | 'lifted';
  /** The last step called tools, whose results the model has yet to see. */
  toolsCalled: boolean;
  /** A message is waiting for the next step. */
  messageWaiting: boolean;
  /** A message is waiting for the run to end. */
  messageQueued: boolean;
  /** The background work that the run waits for. */
  agents: number;
  jobs: number;
  /** Features may want the run to go on, and have not been asked since the last step. */
  mayObject?: boolean;
}

/** `dequeue` continues with the first message that was queued for after the run. `consult` asks the features. */
export type Decision = 'continue' | 'consult' | 'dequeue' | 'park' | 'finish';

/** What follows a step. The one place where that is decided, from one reading of the inbox and the work. */
export function decide(situation: Situation): Decision {
  if (situation.limit === 'in force') return 'park';
  if (situation.limit === 'lifted' || situation.toolsCalled || situation.messageWaiting) return 'continue';
  if (situation.agents > 0) return 'park';
  const waitsForJobs = situation.jobs > 0 && !situation.messageQueued;
  if (situation.mayObject && !waitsForJobs) return 'consult';
  // A shell job may never end, so it does not hold up the queue as an agent does.
  if (situation.messageQueued) return 'dequeue';
  return situation.jobs > 0 ? 'park' : 'finish';
}
