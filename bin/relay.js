'use strict';

// The MCP command that baton gives another vendor's agent: it joins its stdio to the socket that baton serves on.
const socket = require('node:net').connect(process.argv[2]);

process.stdin.pipe(socket).pipe(process.stdout);
process.stdout.on('error', () => socket.destroy());
socket.on('close', () => process.stdin.destroy());
socket.on('error', ({ code }) => {
  console.error(
    `baton: the session that provided these tools is gone (${code}). Resume it in baton to use them.`,
  );
  process.exitCode = 1;
});
