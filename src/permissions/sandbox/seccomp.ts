/** From the kernel's audit.h and its tables of system calls. */
const PROCESSORS: Partial<Record<string, { id: number; socket: number; socketpair: number }>> = {
  x64: { id: 0xc000003e, socket: 41, socketpair: 53 },
  arm64: { id: 0xc00000b7, socket: 198, socketpair: 199 },
};
const IO_URING_SETUP = 425;
const X32_CALLS = 0x40000000;
const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 5, 0xf];
/** Offsets in `struct seccomp_data`. */
const FIELD = { call: 0, processor: 4, first: 16, second: 24 };
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];

type Instruction = [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

const ALLOW: Instruction = [RETURN, 0x7fff0000];
const REFUSE: Instruction = [RETURN, 0x00050001]; // EPERM

const when = (test: number, value: number, ...body: Instruction[]): Instruction[] => [
  [test, value, 0, body.length],
  ...body,
];
const allowOnly = (...values: number[]): Instruction[] => [
  ...values.flatMap((value) => when(IF_EQUAL, value, ALLOW)),
  REFUSE,
];

/**
 * A BPF program that allows only the sockets that a network namespace confines. A read-only mount does not keep a
 * command from connecting to a Unix socket, and those of Docker, tmux or D-Bus would run anything for it.
 */
export function socketFilter(arch: string): Buffer | undefined {
  const processor = PROCESSORS[arch];
  if (!processor) return undefined;
  const program: Instruction[] = [
    [LOAD, FIELD.processor],
    [IF_EQUAL, processor.id, 1, 0],
    REFUSE,
    [LOAD, FIELD.call],
    ...when(IF_AT_LEAST, X32_CALLS, REFUSE),
    // It can open sockets with no system call to filter.
    ...when(IF_EQUAL, IO_URING_SETUP, REFUSE),
    ...when(IF_EQUAL, processor.socket, [LOAD, FIELD.first], ...allowOnly(AF_INET, AF_INET6, AF_NETLINK)),
    // Programs talk to their children through pairs, but a datagram pair can also send to any address.
    ...when(
      IF_EQUAL,
      processor.socketpair,
      [LOAD, FIELD.second],
      [AND, SOCK_TYPE_MASK],
      ...allowOnly(SOCK_STREAM, SOCK_SEQPACKET),
    ),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([code, value, ifTrue = 0, ifFalse = 0], index) => {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([ifTrue, ifFalse], index * 8 + 2);
    bytes.writeUInt32LE(value, index * 8 + 4);
  });
  return bytes;
}
