import type { Failed } from "./file-errors.ts";

/** Linux's values, whatever the host runs. */
export const O_ACCMODE = 3;
export const O_RDONLY = 0;
export const O_WRONLY = 1;
export const O_RDWR = 2;
export const O_CREAT = 0o100;
export const O_EXCL = 0o200;
export const O_TRUNC = 0o1000;
export const O_APPEND = 0o2000;
export const O_DIRECTORY = 0o200000;
export const O_NOFOLLOW = 0o400000;

/** The type of a file, as `mode >> 12`. */
export const FIFO = 1;
export const CHARACTER_DEVICE = 2;
export const DIRECTORY = 4;
export const BLOCK_DEVICE = 6;
export const FILE = 8;
export const SYMLINK = 10;
export const SOCKET = 12;

/** The user and group that own everything a guest sees. */
export const GUEST_OWNER = 1000;

/** An absolute path, or a descriptor. */
export type Target = string | number;

export type StatFields = [
  mode: number,
  size: number,
  ino: number,
  dev: number,
  nlink: number,
  atimeMs: number,
  mtimeMs: number,
  ctimeMs: number,
  birthtimeMs: number,
];

/** System calls, more or less. Every path is absolute, and a `position` of -1 is the descriptor's own. */
export interface FileOperations {
  /** The type becomes an input of the plan. The mode, size and time do only if they are `shown` to the script. */
  stat(target: Target, follow: boolean, shown?: boolean): StatFields;
  /** Whether the gate would allow it, without a refusal on record if not. */
  allows(action: "fs.read" | "fs.list", path: string): boolean;
  access(path: string, mode: number): void;
  /** Entries joined by `/`, because one string crosses fastest. Each is a hex digit, `mode >> 12`, and then the name. */
  readdir(path: string): string;
  /** The names in a folder, joined by `/`, without a refusal and without making the listing an input of the plan. */
  peekNames(path: string): string;
  readlink(path: string): string;
  realpath(path: string): string;
  /** The quotas on bytes and files, and what is left of each. */
  space(): [bytes: number, freeBytes: number, files: number, freeFiles: number];

  readFile(target: Target, asText: boolean): string | Uint8Array;
  /** With a character for each byte, which crosses faster than an array. A larger file is `EFBIG`. */
  readLatin1(path: string, maxBytes: number): string;
  /** The same for a descriptor's next bytes. */
  readNextLatin1(fd: number, length: number): string;
  /**
   * For a search, so the file does not become an input of the plan. It gives nothing, and leaves no refusal, if the
   * gate would refuse. A larger file is `EFBIG`.
   */
  peekText(path: string, maxBytes: number): string | undefined;
  writeFile(target: Target, data: string | Uint8Array, flags: number, mode: number): void;
  copyFile(from: string, to: string, exclusive: boolean): void;
  open(path: string, flags: number, mode: number): number;
  /** Another descriptor for the same open file, which shares its position. */
  duplicate(fd: number): number;
  /** Where an open file is now, unless it has been removed. */
  pathOf(fd: number): string | undefined;
  /** Moves the position back, over bytes that were read ahead. */
  rewind(fd: number, length: number): void;
  close(fd: number): void;
  read(fd: number, length: number, position: number): Uint8Array;
  write(fd: number, data: string | Uint8Array, position: number): number;
  truncate(fd: number, size: number): void;
  chmod(target: Target, mode: number): void;
  utimes(target: Target, atimeMs: number, mtimeMs: number, follow: boolean): void;

  /** Says whether it made the folder. */
  mkdir(path: string, mode: number, mayExist: boolean): boolean;
  symlink(target: string, path: string): void;
  rename(from: string, to: string): void;
  unlink(path: string): void;
  rmdir(path: string): void;
  /** Removes everything at and under a path, or nothing. */
  removeTree(path: string): void;
}

export type FileCalls = {
  [Name in keyof FileOperations]: (
    ...args: Parameters<FileOperations[Name]>
  ) => ReturnType<FileOperations[Name]> | (Name extends "allows" ? never : Failed);
};

/** The links that one path may lead through, as on Linux. */
export const MAX_LINKS = 40;
