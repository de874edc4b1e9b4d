import { host, load } from "../../kernel.ts";
import type { Command } from "../system.ts";

/** The commands that each file in guest/programs/commands/ exports. A file is loaded when one of them first runs. */
const UNITS: Record<string, string> = {
  // GNU coreutils.
  base64: "base32 base64",
  bc: "bc",
  builtins: "[ echo false printf sync test true",
  cat: "cat rev tac tee",
  checksums: "cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum",
  chmod: "chmod",
  column: "column",
  cp: "cp",
  create: "mkdir mktemp touch truncate",
  csplit: "csplit",
  cut: "cut paste",
  date: "date",
  dd: "dd",
  du: "du",
  env: "env nice nohup printenv sleep stdbuf timeout which",
  expr: "expr",
  file: "file",
  fmt: "fmt",
  fold: "expand fold unexpand",
  head: "head tail",
  iconv: "iconv",
  join: "comm join",
  ls: "ls",
  machine: "arch hostname id nproc uname whoami",
  mv: "install ln mv",
  nl: "nl",
  numfmt: "numfmt",
  od: "hexdump od",
  paths: "basename dirname pwd readlink realpath",
  remove: "rm rmdir unlink",
  seq: "seq yes",
  sort: "shuf sort",
  split: "split",
  stat: "stat",
  strings: "strings",
  tr: "tr",
  tree: "tree",
  uniq: "uniq",
  wc: "wc",
  xxd: "xxd",

  // Programs with a manual of their own.
  awk: "awk gawk",
  cmp: "cmp",
  diff: "diff",
  envsubst: "envsubst",
  find: "find",
  getopt: "getopt",
  git: "git",
  grep: "egrep fgrep grep",
  gzip: "gunzip gzip zcat zgrep",
  jq: "jq",
  npm: "npm npx",
  patch: "patch",
  perl: "perl",
  rg: "rg",
  sed: "sed",
  tar: "tar",
  xargs: "xargs",
};

/** The programs that run in a process of their own, by the file in guest/programs/ whose default export each is. */
export const GUESTS = new Map([
  ["node", "node"],
  ["nodejs", "node"],
]);
if (host("python", "isInstalled")) GUESTS.set("python3", "python").set("python", "python");

const unitOf = new Map(Object.entries(UNITS).flatMap(([unit, names]) => names.split(" ").map((name) => [name, unit])));

export const commandNames = [...unitOf.keys()];

/** These take `--version` for an operand, or answer it themselves. */
const OWN_VERSION = "[ echo test git jq npm npx perl rg".split(" ");
const NOT_GNU = "column file getopt hexdump rev shasum tree which xxd".split(" ");

/** Scripts look for "GNU" here, to choose between its options and BSD's. */
export function versionOf(name: string): string | undefined {
  if (OWN_VERSION.includes(name)) return undefined;
  return `${name} (safeworld${NOT_GNU.includes(name) ? "" : `, compatible with GNU ${name}`})\n`;
}

export function loadCommand(name: string): Command {
  return load<Record<string, Command>>(`programs/commands/${unitOf.get(name)}`)[
    name === "[" ? "test" : name
  ] as Command;
}
