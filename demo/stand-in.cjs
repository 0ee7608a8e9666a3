// Plays an agent that is not installed, so that the demo can still show a takeover.

const { basename } = require('node:path');
const { createInterface } = require('node:readline');

const agent = basename(process.argv[1]);

console.log(`
This is the demo's stand-in for ${agent}, which is not installed.
The real one would now show the conversation, ready for your next message.

  command  ${agent} ${process.argv.slice(2).join(' ')}
  folder   ${process.cwd()}
`);

const terminal = createInterface({ input: process.stdin, output: process.stdout });
terminal.question('Your keys come here now. Press Enter to return to baton. ', () => terminal.close());
