import { NO_PYTHON } from "../../../protocol/python-calls.ts";
import { type Bytes, forbidWrites, Unsupported } from "../system.ts";
import type { Parent } from "./shell.ts";

/** Programs that a developer's machine has and this shell lacks, by what to use instead. */
const MISSING: [names: string, instead: string][] = [
  ["deno bun tsx ts-node", "Use node, which also runs TypeScript."],
  ["pnpm yarn corepack", "Use npm run or npx."],
  ["tsc eslint prettier jest mocha", "No node_modules/.bin on the PATH has it."],
  ["python python3", NO_PYTHON],
  ["pip pip3 uv pytest", "Python has only its standard library here, with unittest."],
  ["python2 ruby php lua dc sqlite3 yq html-to-markdown", "Use awk, jq or the run_code tool."],
  ["ed ex vi vim nano emacs", "Use sed, awk or the edit tool."],
  ["gh hg svn", "Use git to read a repository, or the show_plan tool to list your changes."],
  [
    "curl wget ssh scp nc ping dig nslookup",
    "It has no network. In the run_code tool, fetch reaches the hosts that the policy allows.",
  ],
  [
    "make cmake gcc g++ cc clang go cargo rustc java javac mvn gradle dotnet docker kubectl apt apt-get dpkg brew sudo su",
    "It starts no real process.",
  ],
  [
    "ps top pgrep pkill killall lsof free uptime df mount bg fg suspend ulimit times who w",
    "It sees no real process or machine.",
  ],
  ["zip unzip bzip2 bunzip2 xz unxz zstd rsync cpio", "Use cp, tar, gzip or the run_code tool."],
  [
    "less more man info help clear history fc bind complete compopt enable caller logout tput stty tty watch script",
    "It has no terminal.",
  ],
  [
    "chown chgrp chroot link mkfifo mknod shred flock getfacl setfacl",
    "The workspace has no owners, locks, hard links or special files.",
  ],
  ["dos2unix unix2dos", "Use sed -i 's/\\r$//', or sed -i 's/$/\\r/'."],
  ["fd fdfind ag ack locate", "Use find, grep or rg."],
  ["zsh ksh fish csh", "Use bash."],
];

export function insteadOf(name: Bytes): string | undefined {
  return MISSING.find(([names]) => names.split(" ").includes(name))?.[1];
}

/** The user's machine may well have the program, so a script must not seem to have run it, or write what it gave. */
function forbidWritesAfter(message: Bytes): void {
  forbidWrites(new Unsupported(`${message} A file that the call wrote without it could not have come out right.`));
}

export function reportLack({ session }: Parent, sentence: Bytes): void {
  forbidWritesAfter(sentence);
  session.notify(sentence);
}

export function reportMissing({ session, descriptors }: Parent, name: Bytes): void {
  const instead = insteadOf(name);
  const message = `The command ${name} is not supported in this shell. ${instead ?? "compgen -c lists those that are."}`;
  forbidWritesAfter(message);
  if (instead) session.notify(message);
  else session.notify(`${name}: command not found`, descriptors.get(2));
}
