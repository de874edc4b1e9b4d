import { load } from "../../kernel.ts";
import type { Command } from "../../lib/command.ts";

/** The commands that each file in guest/commands/ exports. A file is loaded when one of them first runs. */
const UNITS: Record<string, string> = {
  // GNU coreutils.
  builtins: "[ echo false printf sync test true",
  cat: "cat rev tac tee",
  chmod: "chmod",
  cp: "cp",
  create: "mkdir mktemp touch truncate",
  cut: "cut paste",
  date: "date",
  env: "env nice nohup printenv sleep stdbuf timeout which",
  head: "head tail",
  ls: "ls",
  machine: "arch hostname id nproc uname whoami",
  mv: "install ln mv",
  paths: "basename dirname pwd readlink realpath",
  remove: "rm rmdir unlink",
  seq: "seq yes",
  sort: "shuf sort",
  tr: "tr",
  uniq: "uniq",
  wc: "wc",

  // Programs with a manual of their own.
  awk: "awk gawk",
  cmp: "cmp",
  diff: "diff",
  find: "find",
  grep: "egrep fgrep grep",
  gzip: "gunzip gzip zcat zgrep",
  jq: "jq",
  patch: "patch",
  rg: "rg",
  sed: "sed",
  tar: "tar",
  xargs: "xargs",
};

const unitOf = new Map(Object.entries(UNITS).flatMap(([unit, names]) => names.split(" ").map((name) => [name, unit])));

export const commandNames = (): string[] => [...unitOf.keys()].sort();

export const isCommand = (name: string): boolean => unitOf.has(name);

export function loadCommand(name: string): Command {
  return load<Record<string, Command>>(`commands/${unitOf.get(name)}`)[name === "[" ? "test" : name] as Command;
}
