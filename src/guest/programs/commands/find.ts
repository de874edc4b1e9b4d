import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, isSameFile, joinPath, type Process, quoteValue, type Stat, systemError } from "../system.ts";
import { parseExpression } from "./find/expression.ts";
import { type Entry, Search } from "./find/search.ts";

export async function find(process: Process): Promise<void> {
  const { files } = process;
  const search = new Search(process);
  const { words } = search;
  while (/^-([HLP-]|O\d)$/.test(words[0] ?? "")) {
    const option = search.take();
    if (/[HLP]/.test(option)) search.followsTo = option === "-L" ? Infinity : option === "-H" ? 0 : -1;
  }
  const starts: Bytes[] = [];
  while (words.length > 0 && !/^(-.|[(!]$)/.test(words[0] as Bytes)) starts.push(search.take());
  const expression = parseExpression(search);

  function entryAt(path: Bytes, start: Bytes, depth: number, listedType?: number): Entry {
    let stat: Stat | undefined;
    if (depth <= search.followsTo && (listedType === undefined || listedType === SYMLINK)) stat = files.find(path);
    const look = (): Stat => (stat ??= files.stat(path, false));
    return { path, start, depth, type: stat?.type ?? listedType ?? look().type, stat: look, isPruned: false };
  }

  async function visit(entry: Entry, above: Entry[]): Promise<void> {
    const { path, start, depth, type } = entry;
    const isFolder = type === DIRECTORY;
    const loop = isFolder && search.followsTo > 0 && above.find((each) => isSameFile(each.stat(), entry.stat()));
    if (loop) {
      return search.fail(
        `File system loop detected; ${quoteValue(path)} is part of the same file system loop as ${quoteValue(loop.path)}.`,
      );
    }
    const evaluate = (): Promise<void> | false => depth >= search.minDepth && attempt(path, () => expression(entry));
    if (!search.contentsFirst) await evaluate();
    if (isFolder && depth < search.maxDepth && !entry.isPruned && !search.hasQuit) {
      await attempt(path, async () => {
        const chain = [...above, entry];
        for (const child of files.list(path)) {
          if (!search.hasQuit) await visit(entryAt(joinPath(path, child.name), start, depth + 1, child.type), chain);
        }
      });
    }
    if (search.contentsFirst && !search.hasQuit) await evaluate();
  }

  async function attempt(path: Bytes, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (thrown) {
      await search.fail(`${quoteValue(path)}: ${systemError(thrown).message}`);
    }
  }

  for (const start of starts.length > 0 ? starts : ["."]) {
    if (!search.hasQuit) await attempt(start, () => visit(entryAt(start, start, 0), []));
  }
  for (const finish of search.endings) await finish();
  await search.flush();
}
