/** Linux's number for each way in which a file call fails, and libuv's words for it. */
export const ERRNOS = {
  EPERM: [1, "operation not permitted"],
  ENOENT: [2, "no such file or directory"],
  EIO: [5, "i/o error"],
  ENXIO: [6, "no such device or address"],
  EBADF: [9, "bad file descriptor"],
  EACCES: [13, "permission denied"],
  EBUSY: [16, "resource busy or locked"],
  EEXIST: [17, "file already exists"],
  ENOTDIR: [20, "not a directory"],
  EISDIR: [21, "illegal operation on a directory"],
  EINVAL: [22, "invalid argument"],
  EMFILE: [24, "too many open files"],
  EFBIG: [27, "file too large"],
  ESPIPE: [29, "invalid seek"],
  EROFS: [30, "read-only file system"],
  EPIPE: [32, "broken pipe"],
  ENAMETOOLONG: [36, "name too long"],
  ENOTEMPTY: [39, "directory not empty"],
  ELOOP: [40, "too many symbolic links encountered"],
  EILSEQ: [84, "illegal byte sequence"],
  ENOTSUP: [95, "operation not supported on socket"],
} as const;

export type ErrnoCode = keyof typeof ERRNOS;

/** A call that failed. It has a `reason` only where Linux would not have failed. */
export interface Failed {
  errno: ErrnoCode;
  reason?: string;
  /** The step that failed, in a call of several. */
  syscall?: string;
}

/** Node's message, and then the reason if there is one. */
export function describeFailure({ errno, reason }: Failed, syscall: string, path?: string, dest?: string): string {
  const paths = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  return `${errno}: ${ERRNOS[errno][1]}, ${syscall}${paths}${reason === undefined ? "" : `. ${reason}`}`;
}
