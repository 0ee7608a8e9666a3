/** How much a snapshot holds, so that its size does not grow with the team's history. */
export const SNAPSHOT_BOUNDS = { tasks: 100, mail: 50, textLength: 200 } as const;
