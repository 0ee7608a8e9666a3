/**
 * Runs `task` one at a time, and once more if it was asked for meanwhile. Fast typing therefore
 * builds no queue, and an old answer cannot overtake a newer one.
 */
export function singleFlight(task: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let running = false;
  let wanted = false;
  const drain = async (): Promise<void> => {
    running = true;
    while (wanted) {
      wanted = false;
      await task().catch(onError);
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
