import { GIT_FATAL, GIT_UNSUPPORTED } from "../../../protocol/git-calls.ts";
import { type Bytes, joinPath, type Process, refuse } from "../system.ts";
import { blame } from "./git/blame.ts";
import { branch, tag } from "./git/branch.ts";
import { diff } from "./git/diff.ts";
import { grep } from "./git/grep.ts";
import { log, revList, show } from "./git/log.ts";
import { lsFiles, lsTree } from "./git/ls-files.ts";
import { catFile, mergeBase, revParse } from "./git/plumbing.ts";
import { fatal, Repository, refuseToWrite } from "./git/repository.ts";
import { status } from "./git/status.ts";

type Subcommand = (repo: Repository, args: Bytes[]) => Promise<number | undefined> | Promise<void>;

/** The release whose output ours is compared with. */
const VERSION = "git version 2.39.5 (safeworld, reading only)\n";

const COMMANDS = new Map<string, Subcommand>(
  Object.entries({
    blame,
    branch,
    "cat-file": catFile,
    diff,
    grep,
    log,
    "ls-files": lsFiles,
    "ls-tree": lsTree,
    "merge-base": mergeBase,
    "rev-list": revList,
    "rev-parse": revParse,
    show,
    status,
    tag,
  }),
);
const OFFER = `Here git only reads, with ${[...COMMANDS.keys()].join(", ")}.`;
const WRITERS =
  `add am checkout cherry-pick clean clone commit fetch gc init merge mv pull push rebase reset restore revert rm
  switch update-index update-ref`.split(/\s+/);
/** There is no terminal and nothing is written, so these change nothing. */
const IDLE_OPTION = /^(?:--no-pager|-P|--no-optional-locks)$/;

async function run(process: Process): Promise<number | undefined> {
  const args = [...process.args];
  const settings: Bytes[] = [];
  let { cwd } = process;
  let name = args.shift();
  for (; name === "-C" || name === "-c" || IDLE_OPTION.test(name ?? ""); name = args.shift()) {
    const value = IDLE_OPTION.test(name ?? "") ? "" : (args.shift() ?? fatal(`no value given for '${name}'`));
    if (name === "-C") {
      cwd = value.startsWith("/") ? value : joinPath(cwd, value);
      if (!process.files.isDirectory(cwd)) fatal(`cannot change to '${value}': No such file or directory`);
    } else if (name === "-c") settings.push(value);
  }
  if (name === undefined || /^(?:(?:--)?(?:version|help)|-v|-h)$/.test(name)) {
    await process.stdout.write(
      name?.includes("v") ? VERSION : `usage: git [-C <path>] <command> [<args>]\n\n${OFFER}\n`,
    );
    return name === undefined ? 1 : 0;
  }
  if (WRITERS.includes(name)) refuseToWrite(`git ${name}`);
  const command = COMMANDS.get(name) ?? refuse(`git ${name}`, name === "apply" ? "Use patch -p1." : OFFER);
  const moved = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].find((variable) => process.env.has(variable));
  if (moved) refuse(`git with ${moved}`, "Use git -C.");
  return (await command(new Repository(process, process.files.realpath(cwd), settings), args)) ?? undefined;
}

export async function git(process: Process): Promise<number | undefined> {
  try {
    return await run(process);
  } catch (thrown) {
    const { code, message } = thrown as { code?: string; message: string };
    if (code === GIT_UNSUPPORTED) refuse(`git: ${message}`);
    if (code !== GIT_FATAL) throw thrown;
    await process.stderr.write(`fatal: ${message}\n`);
    return 128;
  }
}
