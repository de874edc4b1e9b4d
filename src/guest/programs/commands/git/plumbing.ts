import { type Bytes, parseOptions, refuse } from "../../system.ts";
import { isAncestor, mergeBases } from "./history.ts";
import { fatal, type Repository, shortRef } from "./repository.ts";
import { commitNamed, fullRefName, type Named, notARevision, rangeNamed, resolve, splitRange } from "./revisions.ts";
import { contentOf } from "./worktree.ts";

/** The policy speaks of paths, so a file is never read by its id alone. */
export function contentNamed(repo: Repository, { place }: Named): Bytes {
  if (!place || place.isFolder) refuse("git: reading a blob or a tree by its id", "Use git show COMMIT:PATH.");
  return contentOf(repo, place.side, place.path, true) ?? fatal(`'${place.path}' is withheld`);
}

export async function catFile(repo: Repository, args: Bytes[]): Promise<number> {
  const { options, operands } = parseOptions(
    { name: "git cat-file", args },
    { print: "-p", type: "-t", size: "-s", exists: "-e" },
  );
  const text = operands.at(-1) ?? fatal("an object is required");
  const named = resolve(repo, text);
  const object = named && repo.call("object", named.id);
  if (named && options.exists) return object ? 0 : 1;
  if (!named || !object) fatal(`Not a valid object name ${text}`);
  if (operands.length > 1 && operands[0] !== object.type) fatal(`git cat-file ${text}: bad file`);
  const content = options.type ? `${object.type}\n` : object.text || contentNamed(repo, named);
  await repo.print(options.size ? `${content.length}\n` : content);
  return 0;
}

export async function mergeBase(repo: Repository, args: Bytes[]): Promise<number> {
  const { options, operands } = parseOptions(
    { name: "git merge-base", args },
    { all: "-a --all", test: "--is-ancestor" },
  );
  const [a, b, more] = operands.map((text) => commitNamed(repo, text) ?? fatal(`Not a valid object name ${text}`));
  if (!a || !b || more) refuse("git merge-base with other than two commits");
  if (options.test) return isAncestor(repo, a, b) ? 0 : 1;
  const bases = mergeBases(repo, a, b).slice(0, options.all ? undefined : 1);
  await repo.print(bases.map((id) => `${id}\n`).join(""));
  return bases.length > 0 ? 0 : 1;
}

function placesOf(repo: Repository): Map<string, Bytes | boolean> {
  const {
    folder,
    facts: { top, gitFolder, shallow },
  } = repo;
  const isInside = gitFolder === `${top}/.git`;
  const isInGit = folder === ".git" || folder.startsWith(".git/");
  return new Map(
    Object.entries({
      "--show-toplevel": top,
      "--show-prefix": folder && `${folder}/`,
      "--show-cdup": folder && "../".repeat(folder.split("/").length),
      "--git-dir": isInside && folder === "" ? ".git" : gitFolder,
      "--git-common-dir": isInside ? repo.relative(".git") : gitFolder,
      "--absolute-git-dir": gitFolder,
      "--is-inside-work-tree": !isInGit,
      "--is-inside-git-dir": isInGit,
      "--is-bare-repository": false,
      "--is-shallow-repository": shallow.size > 0,
    }),
  );
}

export async function revParse(repo: Repository, args: Bytes[]): Promise<number> {
  const places = placesOf(repo);
  const { options, operands } = parseOptions(
    { name: "git rev-parse", args: args.filter((arg) => !places.has(arg)) },
    {
      short: "--short=?",
      brief: "--abbrev-ref",
      full: "--symbolic-full-name",
      verify: "--verify",
      quiet: "-q --quiet",
    },
  );
  const shown = (id: string): string =>
    options.short === undefined ? id : repo.abbreviate(id, Number(options.short) || undefined);
  const isSingle = options.verify || options.short !== undefined;
  if (isSingle && (operands.length !== 1 || !resolve(repo, operands[0] as Bytes)))
    return options.quiet ? 1 : fatal("Needed a single revision");
  for (const arg of args) {
    if (places.has(arg)) await repo.print(`${places.get(arg)}\n`);
    if (!operands.includes(arg)) continue;
    const range = splitRange(arg) && rangeNamed(repo, arg);
    const named = range ? undefined : resolve(repo, arg);
    if (range) await repo.print([...range.tips.reverse(), ...range.stops.map((id) => `^${id}`), ""].join("\n"));
    else if (!named) {
      const isFile = repo.process.files.find(`${repo.facts.top}/${repo.folder}/${arg}`, false);
      if (!isFile) await repo.process.stderr.write(`fatal: ${notARevision(arg)}\n`);
      await repo.print(`${arg}\n`);
      if (!isFile) return 128;
    } else if (options.brief || options.full) {
      const ref = fullRefName(repo, arg);
      const name = ref && (repo.targetOf(ref) ?? ref);
      if (name) await repo.print(`${options.brief ? shortRef(name) : name}\n`);
    } else await repo.print(`${shown(named.id)}\n`);
  }
  return 0;
}
