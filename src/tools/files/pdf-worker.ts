import { parentPort, workerData } from 'node:worker_threads';
// Held at 1.4: version 3 needs the global Iterator, which Node 20 lacks.
import { extractText } from 'unpdf';

// A failure ends the thread, and reaches its parent as an error.
void extractText(new Uint8Array(workerData)).then(
  ({ text }) => parentPort?.postMessage(text),
  ({ message }: Error) => Promise.reject(new Error(message)),
);
