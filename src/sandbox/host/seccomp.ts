import { constants } from "node:os";

/** The seccomp filter that bubblewrap installs: a classic BPF program that refuses what the sandbox never asks for. */

/** Each call's number on x64 and on arm64. */
const REFUSED: Record<string, [x64: number, arm64?: number]> = {
  // The wire to the host is open already.
  socket: [41, 198],
  socketpair: [53, 199],
  connect: [42, 203],
  bind: [49, 200],
  listen: [50, 201],
  // Other processes.
  fork: [57],
  vfork: [58],
  ptrace: [101, 117],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  pidfd_getfd: [438, 438],
  kcmp: [312, 272],
  shmget: [29, 194],
  semget: [64, 190],
  msgget: [68, 186],
  mq_open: [240, 180],
  // Namespaces and mounts.
  unshare: [272, 97],
  setns: [308, 268],
  mount: [165, 40],
  umount2: [166, 39],
  pivot_root: [155, 41],
  chroot: [161, 51],
  open_tree: [428, 428],
  move_mount: [429, 429],
  fsopen: [430, 430],
  fspick: [433, 433],
  mount_setattr: [442, 442],
  open_by_handle_at: [304, 265],
  // Large parts of the kernel that Node does without.
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  io_setup: [206, 0],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  splice: [275, 76],
  vmsplice: [278, 75],
  personality: [135, 92],
  modify_ldt: [154],
  syslog: [103, 116],
  init_module: [175, 105],
  finit_module: [313, 273],
  kexec_load: [246, 104],
};

/** The user's keys belong to no namespace, and io_uring opens sockets unseen by a filter. */
const NEVER_FOR_COMMANDS = [
  "add_key",
  "request_key",
  "keyctl",
  "io_uring_setup",
  "bpf",
  "perf_event_open",
  "userfaultfd",
  "syslog",
];
/** Unix, IPv4, IPv6 and netlink. Others, such as vsock, reach past a network namespace. */
const NAMESPACED_FAMILIES = [1, 2, 10, 16];

type Architecture = { audit: number; clone: number; column: 0 | 1 };

/** `audit` is the kernel's AUDIT_ARCH value, and `column` the architecture's place in the table above. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: { audit: 0xc000_003e, clone: 56, column: 0 },
  arm64: { audit: 0xc000_00b7, clone: 220, column: 1 },
};
const CLONE3 = 435;
const X32_CALLS = 0x4000_0000;
const CLONE_THREAD = 0x0001_0000;
const CLONE_NEW_NAMESPACES = 0x7e02_0000;

/** Offsets in the kernel's `seccomp_data`. */
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT] = [0, 4, 16];
const [LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
const [KILL_PROCESS, ERRNO, ALLOW] = [0x8000_0000, 0x0005_0000, 0x7fff_0000];
const REFUSE = ERRNO + constants.errno.EPERM;

type Instruction = [code: number, operand: number, skipIfTrue?: number, skipIfFalse?: number];

const returnIf = (test: number, operand: number, verdict: number): Instruction[] => [
  [test, operand, 0, 1],
  [RETURN, verdict],
];
const returnUnless = (test: number, operand: number, verdict: number): Instruction[] => [
  [test, operand, 1, 0],
  [RETURN, verdict],
];

/** Undefined on an architecture whose calls are not listed here. */
export function seccompFilter(): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  return assemble([
    ...refusing(architecture, Object.keys(REFUSED)),
    // A filter cannot read the flags of clone3. Told that there is no such call, libc uses clone.
    ...returnIf(IF_EQUAL, CLONE3, ERRNO + constants.errno.ENOSYS),
    ...returnUnless(IF_EQUAL, architecture.clone, ALLOW),
    [LOAD, FIRST_ARGUMENT],
    ...returnIf(IF_ANY_BIT, CLONE_NEW_NAMESPACES, REFUSE),
    ...returnIf(IF_ANY_BIT, CLONE_THREAD, ALLOW),
    [RETURN, REFUSE],
  ]);
}

/** The filter for a real program that is tried on a plan. It may start processes and use sockets of its own namespace. */
export function commandFilter(): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  return assemble([
    ...refusing(architecture, NEVER_FOR_COMMANDS),
    ...returnUnless(IF_EQUAL, REFUSED.socket?.[architecture.column] as number, ALLOW),
    [LOAD, FIRST_ARGUMENT],
    ...NAMESPACED_FAMILIES.flatMap((family) => returnIf(IF_EQUAL, family, ALLOW)),
    [RETURN, REFUSE],
  ]);
}

/** It leaves the call's number loaded. */
function refusing({ audit, column }: Architecture, calls: string[]): Instruction[] {
  return [
    // Another calling convention has other numbers.
    [LOAD, ARCHITECTURE],
    ...returnUnless(IF_EQUAL, audit, KILL_PROCESS),
    [LOAD, NUMBER],
    ...returnIf(IF_AT_LEAST, X32_CALLS, KILL_PROCESS),
    ...calls.flatMap((call) => REFUSED[call]?.[column] ?? []).flatMap((number) => returnIf(IF_EQUAL, number, REFUSE)),
  ];
}

function assemble(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, operand, skipIfTrue = 0, skipIfFalse = 0]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([skipIfTrue, skipIfFalse], 8 * index + 2);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  }
  return bytes;
}
