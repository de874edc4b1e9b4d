import * as fc from "fast-check";

/** Runs under plain Node and, as source text, in a guest. Gives each call's result, or its error's code. */
export function perform(fs, base, calls) {
  const shown = (text) => text?.replace(base, "");
  const described = (stats) => stats && `${stats.mode.toString(8)} ${stats.isDirectory() ? "" : stats.size}`;
  const fds = [];
  const fd = (n) => fds[n % fds.length] ?? 9999;
  const operations = {
    read: (p) => fs.readFileSync(p, "latin1"),
    write: (p, _, n, text) => fs.writeFileSync(p, text, { flag: ["w", "w", "a", "wx", "r+"][n % 5] }),
    stat: (p, _, n) => described((n % 2 ? fs.statSync : fs.lstatSync)(p, { throwIfNoEntry: n > 3 })),
    exists: (p) => fs.existsSync(p),
    list: (p) => fs.readdirSync(p, { withFileTypes: true }).map((entry) => [entry.name, entry.isFile()]),
    mkdir: (p, _, n) => shown(fs.mkdirSync(p, { recursive: n % 2 === 0, mode: n > 5 ? 0o700 : 0o777 })),
    rmdir: (p) => fs.rmdirSync(p),
    unlink: (p) => fs.unlinkSync(p),
    rm(p, _, n) {
      const plain = p.replace(/[/.]+$/, "");
      // Node's own error for a loop of links has no code here.
      fs.lstatSync(plain, { throwIfNoEntry: false });
      return fs.rmSync(plain, { recursive: n % 2 === 0, force: n > 3 });
    },
    // Kernels differ on which of two faults they report, so a path into its own ancestor gets no trailing slash.
    rename: (p, q) => fs.renameSync(p, p.startsWith(q) ? q.replace(/\/$/, "") : q),
    copy: (p, q, n) => (fs.statSync(p).isFile() ? fs.copyFileSync(p, q, n % 2) : "not a file"),
    link: (p, _, n) => fs.symlinkSync(["a", "b", "c", "a/b", "b/", "d/a", "./d", "e"][n], p),
    readlink: (p) => fs.readlinkSync(p),
    realpath: (p) => shown(fs.realpathSync.native(p)),
    chmod: (p, _, n) => fs.chmodSync(p, [0o700, 0o755, 0o744, 0o777][n % 4]),
    truncate: (p, _, n) => fs.truncateSync(p, n),
    open: (p, _, n) => fds.push(fs.openSync(p, ["r", "r+", "w", "w+", "a", "a+", "ax", "r+"][n])),
    writeAt: (_p, _q, n, text) => fs.writeSync(fd(n), text || "-", n % 2 ? n : null),
    readAt(_p, _q, n) {
      const bytes = new Uint8Array(3);
      return [fs.readSync(fd(n), bytes, 0, 3, n % 2 ? n - 1 : null), ...bytes];
    },
    fstat: (_p, _q, n) => described(fs.fstatSync(fd(n))),
    ftruncate: (_p, _q, n) => fs.ftruncateSync(fd(n), n),
  };
  const results = calls.map(([name, p, q, n, text]) => {
    try {
      return operations[name](`${base}/${p}`, `${base}/${q}`, n, text) ?? null;
    } catch (error) {
      return `${error.code ?? error}`;
    }
  });
  for (const each of fds) fs.closeSync(each);
  return results;
}

const names = `read write write write stat exists list mkdir mkdir rmdir unlink rm rename rename rename rename copy link
  link readlink realpath chmod truncate open writeAt readAt fstat ftruncate`.split(/\s+/);
const name = fc.constantFrom("a", "b", "c", "d", "e");
const path = fc.oneof(
  { weight: 8, arbitrary: name },
  { weight: 8, arbitrary: fc.tuple(name, name).map((parts) => parts.join("/")) },
  { weight: 2, arbitrary: fc.tuple(name, name, name).map((parts) => parts.join("/")) },
  { weight: 1, arbitrary: fc.tuple(name, fc.constantFrom("/", "/.", "//a", "/./b")).map((parts) => parts.join("")) },
  { weight: 1, arbitrary: name.map((last) => `keep/../${last}`) },
);

// Few texts, so that files often come to hold the same bytes.
const call = fc.tuple(fc.constantFrom(...names), path, path, fc.nat(7), fc.constantFrom("one", "two", "é\n", ""));

export const START = { "a/a": "one", "a/b/c": "two", "b/": "", c: "one", "d/a": "one", "keep/": "" };
export const calls = fc.array(call, { maxLength: 40, size: "max" });
