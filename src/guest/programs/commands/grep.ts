import { DIRECTORY, FILE, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  Failure,
  isSameFile,
  joinPath,
  type Process,
  patternMatcher,
  type Stat,
  type Stream,
  SystemError,
  statStream,
  systemError,
} from "../system.ts";
import { Search } from "./grep/search.ts";
import { readSettings, type Settings, TROUBLE } from "./grep/settings.ts";

export const egrep = (process: Process): Promise<number> => grep(process, "-E");
export const fgrep = (process: Process): Promise<number> => grep(process, "-F");

export async function grep(process: Process, ...implied: Bytes[]): Promise<number> {
  const settings = await readSettings(process, [...implied, ...process.args]);
  const { options, operands, recursion } = settings;
  const { files } = process;
  const search = new Search(process, settings);
  const output = options.quiet || options.count || settings.list ? undefined : statStream(process.stdout);
  const [wantsFile, wantsFolder] = [filter(settings.fileFilters), filter(settings.folderFilters)];
  // Then nothing turns on an operand's type, which would cost a call to learn.
  const readsEveryOperand =
    !recursion && !options.directories && settings.fileFilters.length + settings.folderFilters.length === 0;
  let failed = false;

  async function complain(name: Bytes, message: Bytes): Promise<void> {
    await search.flush();
    if (!options.silent) process.warn(`${name}: ${message}`);
    failed = true;
  }

  async function scan(open: Stream, name: Bytes, inFolder: boolean): Promise<void> {
    using stream = open;
    if (output?.type !== FILE || !isSameFile(output, statStream(stream))) await search.scan(stream, name, inFolder);
    else await complain(name, "input file is also the output");
  }

  /** An entry of a folder comes with its `name` and `type`. The folder that no operand named is "". */
  async function visit(path: Bytes, above: Stat[], entry?: { name: Bytes; type: number }): Promise<void> {
    if (options.quiet && search.found) return;
    try {
      if (path === "-" && !entry) return await scan(process.input(path), options.label ?? "(standard input)", false);
      if (readsEveryOperand) return await scan(files.input(path), path, false);
      const follows = !entry || (recursion === "follow" && entry.type !== FILE);
      const stat = follows ? files.stat(path === "" && operands.length === 0 ? "." : path) : undefined;
      const type = stat?.type ?? entry?.type;
      const names = entry
        ? [entry.name]
        : [path, ...Array.from(path.matchAll(/\/(?=[^/])/g), ({ index }) => path.slice(index + 1))];
      if (type !== DIRECTORY) {
        if (type !== SYMLINK && (!entry || type === FILE) && wantsFile(names))
          await scan(files.input(path), path, !!entry);
      } else if (options.directories === "skip" || (path !== "" && !wantsFolder(names))) return;
      else if (!recursion) throw new SystemError("EISDIR");
      else if (stat && above.some((each) => isSameFile(each, stat))) {
        if (!options.silent) process.warn(`${path}: warning: recursive directory loop`);
      } else {
        for (const child of files.list(path || ".")) {
          await visit(
            path ? joinPath(path.replace(/\/+$/, "/"), child.name) : child.name,
            stat ? [...above, stat] : above,
            child,
          );
        }
      }
    } catch (thrown) {
      const { code, message } = systemError(thrown);
      await complain(path, message);
      if (code === "EISDIR") await search.scan(undefined, path, false);
    }
  }

  if (settings.maxCount === 0 && settings.list !== "without") return 1;
  if (options.directories && !["read", "skip", "recurse"].includes(options.directories)) {
    throw new Failure(`invalid argument '${options.directories}' for '--directories'`, TROUBLE);
  }
  for (const operand of operands.length > 0 ? operands : [recursion ? "" : "-"]) await visit(operand, []);
  await search.flush();
  return failed && !(options.quiet && search.found) ? TROUBLE : Number(!search.found);
}

/** The last pattern that matches decides. If none does, a file is searched unless the first was an `--include`. */
function filter(rules: Settings["fileFilters"]): (names: Bytes[]) => boolean {
  const tests = rules.map(({ pattern, include }) => ({ matches: patternMatcher(pattern), include }));
  return (names) => tests.findLast(({ matches }) => names.some(matches))?.include ?? !tests[0]?.include;
}
