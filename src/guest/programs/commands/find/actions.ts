import { DIRECTORY } from "../../../../protocol/file-calls.ts";
import { type Bytes, baseName, dirName, Failure, quoteValue, SIGPIPE, systemError } from "../../system.ts";
import { COMMAND_BYTES, sizeOf } from "../shared/command-line.ts";
import { compileFormat, compileListing } from "./format.ts";
import type { Predicate, Search } from "./search.ts";

export function readAction(search: Search, name: Bytes): Predicate | undefined {
  if (/^-f?(print[0f]?|ls)$/.test(name)) return readPrint(search, name);
  if (name === "-exec" || name === "-execdir") return readExec(search, name);
  if (name === "-delete") return readDelete(search);
  if (name !== "-prune" && name !== "-quit") return undefined;
  return (entry) => {
    if (name === "-prune") entry.isPruned = true;
    else search.hasQuit = true;
    return true;
  };
}

function readPrint(search: Search, name: Bytes): Predicate {
  const file = name.startsWith("-f") ? search.process.files.open(search.take(name), "write") : undefined;
  if (file) search.endings.push(() => file.close());
  const end = name.endsWith("0") ? "\0" : "\n";
  const format = name.endsWith("f")
    ? compileFormat(search.take(name), search.process)
    : name.endsWith("ls") && compileListing(search.process);
  return (entry) => {
    const text = format ? format(entry) : entry.path + end;
    return (file ? file.write(text) : search.print(text))?.then(() => true) ?? true;
  };
}

function readDelete(search: Search): Predicate {
  const { files } = search.process;
  search.contentsFirst = true;
  return ({ path, type }) => {
    try {
      if (path === ".") return true;
      if ((search.followsTo < 0 ? type : files.stat(path, false).type) === DIRECTORY) files.rmdir(path);
      else files.unlink(path);
      return true;
    } catch (thrown) {
      return search.fail(`cannot delete ${quoteValue(path)}: ${systemError(thrown).message}`).then(() => false);
    }
  };
}

function readExec(search: Search, name: Bytes): Predicate {
  const { words, process } = search;
  const end = words.findIndex((word, at) => word === ";" || (word === "+" && words[at - 1]?.includes("{}")));
  if (end < 1) throw new Failure(end < 0 ? `missing argument to \`${name}'` : `invalid argument \`;' to \`${name}'`);
  const command = words.splice(0, end);
  const place = (path: Bytes): [Bytes, Bytes?] => (name === "-exec" ? [path] : [`./${baseName(path)}`, dirName(path)]);

  async function run(argv: Bytes[], cwd?: Bytes): Promise<boolean> {
    await search.flush();
    try {
      const status = await process.run(argv, { cwd });
      if (status === 128 + SIGPIPE) process.warn(`${quoteValue(argv[0] as Bytes)} terminated by signal ${SIGPIPE}`);
      return status === 0;
    } catch (thrown) {
      process.warn(`${quoteValue(argv[0] as Bytes)}: ${systemError(thrown).message}`);
      return false;
    }
  }

  if (search.take() === ";") {
    return (entry) => {
      const [path, cwd] = place(entry.path);
      return run(
        command.map((word) => word.replaceAll("{}", () => path)),
        cwd,
      );
    };
  }
  if (command.pop() !== "{}" || command.some((word) => word.includes("{}"))) {
    throw new Failure(`Only one instance of {} is supported with ${name} ... +`);
  }
  let batch: Bytes[] = [];
  let batchFolder: Bytes | undefined;
  let size = 0;
  async function runBatch(): Promise<void> {
    if (batch.length > 0 && !(await run([...command, ...batch], batchFolder))) process.status = 1;
    batch = [];
    size = sizeOf(command);
  }
  search.endings.push(runBatch);
  return async (entry) => {
    const [path, cwd] = place(entry.path);
    if (batch.length === 0 || cwd !== batchFolder || size + path.length >= COMMAND_BYTES) await runBatch();
    batchFolder = cwd;
    batch.push(path);
    size += path.length + 1;
    return true;
  };
}
