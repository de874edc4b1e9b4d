import fs from "node:fs";
import path from "node:path";
import { type Place, PROJECT, scratch, writeFiles } from "./product.ts";

/** One job, which each contestant wraps in its own way. */
export interface Workload {
  /** Each local name, with the module whose default export it is. */
  imports?: Record<string, string>;
  /** The body of an async function. It sees `RUN`, the run's number, and `MARK`, 16 characters that name the run. */
  body: string;
  typescript?: boolean;
  prepare?(root: string): void;
  /** What the body returns, less `RUN`. */
  answer: number;
  /** The files in which it must leave `MARK`. */
  writes?: string[];
  prints?: string;
}

const LINE = "a line of sixty-four bytes, as in any log, table or source file\n";
const FILE_BYTES = 2048;
const FILES_IN_FOLDER = 100;
const FS = { fs: "node:fs" };

export function placeFor(workload: Workload): Place {
  const place = scratch();
  workload.prepare?.(place.root);
  return place;
}

function sequence<T>(length: number, item: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => item(index));
}

/** Each line starts with a number, since the ledger would store equal files, or equal parts of one, only once. */
function numbered(bytes: number, first = 0): string {
  return sequence(bytes / LINE.length, (n) => `${first + n}`.padStart(8, "0") + LINE.slice(8)).join("");
}

/** Reads every file, and rewrites one in ten. secure-exec's `fs.promises` needs absolute paths. */
export function files(count: number, style: "sync" | "promises" = "sync"): Workload {
  const names = sequence(count, (n) => `data/${Math.floor(n / FILES_IN_FOLDER)}/${n}.txt`);
  const call = (name: string): string => (style === "sync" ? `fs.${name}Sync` : `await fs.promises.${name}`);
  return {
    imports: FS,
    prepare: (root) => writeFiles(root, Object.fromEntries(names.map((name, n) => [name, numbered(FILE_BYTES, n)]))),
    body: `
      const data = ${style === "sync" ? '"data"' : 'process.cwd() + "/data"'};
      let bytes = 0;
      for (const folder of ${call("readdir")}(data)) {
        for (const name of ${call("readdir")}(data + "/" + folder)) {
          const file = data + "/" + folder + "/" + name;
          const text = ${call("readFile")}(file, "utf8");
          bytes += text.length;
          if (name.endsWith("0.txt")) ${call("writeFile")}(file, MARK + text.slice(MARK.length));
        }
      }
      return bytes + RUN;`,
    answer: count * FILE_BYTES,
    writes: names.filter((name) => name.endsWith("0.txt")),
  };
}

function oneFile(mb: number): Pick<Workload, "prepare"> {
  return { prepare: (root) => writeFiles(root, { "large.txt": numbered(mb * 2 ** 20) }) };
}

/** Reads one file, counts its lines and writes a copy. Each run shifts the text, so no part of the copy is stored already. */
export function largeFile(mb: number): Workload {
  return {
    ...oneFile(mb),
    imports: FS,
    body: `
      const text = fs.readFileSync("large.txt", "utf8");
      let lines = 0;
      for (let at = text.indexOf("\\n"); at >= 0; at = text.indexOf("\\n", at + 1)) lines++;
      fs.writeFileSync("copy.txt", "#".repeat(RUN) + text);
      return lines + fs.statSync("copy.txt").size;`,
    answer: (mb * 2 ** 20) / LINE.length + mb * 2 ** 20,
  };
}

function copyPackage(from: string, name: string): Pick<Workload, "prepare"> {
  const folder = path.join("node_modules", name);
  return { prepare: (root) => fs.cpSync(path.join(from, folder), path.join(root, folder), { recursive: true }) };
}

/** Runs a command line that prints one number. */
function shell(command: string, answer: number, prepare?: Workload["prepare"]): Workload {
  const body = `return Number(processes.execSync(${JSON.stringify(command)})) + RUN;`;
  return { imports: { processes: "node:child_process" }, prepare, body, answer };
}

/** Fifty files of four tests. */
export const TEST_FILES = Object.fromEntries(
  sequence(50, (file) => [
    `${file}.test.js`,
    `const { test } = require("node:test");
    const assert = require("node:assert");
    for (const n of [1, 2, 3, 4]) test("file ${file}, case " + n, () => assert.deepStrictEqual([n + ${file}], [${file} + n]));`,
  ]),
);

const ROWS = 300_000;

/** It reads, compiles and starts SQLite's own build by its package's JavaScript, and then makes it sort and group. */
const QUERY = `import start from "./node.mjs";
  export default async () => {
    const database = new (await start()).oo1.DB();
    const [[rows]] = database.exec(
      \`with recursive n(i) as (select 1 union all select i + 1 from n where i < ${ROWS})
       select sum(c) from (select count(*) c from n group by hex(i * 7919 % 10007))\`,
      { returnValue: "resultRows" },
    );
    database.close();
    return rows;
  };`;

function prepareQuery(root: string): void {
  const dist = path.join(PROJECT, "node_modules/@sqlite.org/sqlite-wasm/dist");
  for (const file of ["node.mjs", "sqlite3.wasm"]) fs.copyFileSync(path.join(dist, file), path.join(root, file));
  writeFiles(root, { "query.mjs": QUERY });
}

export const WORKLOADS = {
  empty: { body: "return 1 + RUN;", answer: 1 },
  small: {
    imports: { ...FS, path: "node:path" },
    prepare: (root) => writeFiles(root, { "notes/in.txt": LINE }),
    body: `
      const text = fs.readFileSync(path.join("notes", "in.txt"), "utf8");
      fs.writeFileSync(path.join("notes", "out.txt"), MARK + text.toUpperCase());
      return text.length + RUN;`,
    answer: LINE.length,
    writes: ["notes/out.txt"],
  },
  compute: {
    body: `
      const built = [];
      for (let id = 0; id < 20000; id++) built.push({ id, group: "g" + (id % 100), amount: (id * 7919) % 10007 });
      const rows = JSON.parse(JSON.stringify(built));
      rows.sort((a, b) => a.amount - b.amount || a.id - b.id);
      const totals = {};
      for (const row of rows) totals[row.group] = (totals[row.group] || 0) + row.amount;
      return totals.g7 + rows[12345].id + RUN;`,
    answer: 1007552,
  },
  maps: {
    body: `
      const counts = new Map();
      for (let n = 0; n < 100000; n++) {
        const word = "w" + ((n * 7919) % 5003).toString(36);
        const seen = counts.get(word) ?? new Set();
        counts.set(word, seen.add(word.toUpperCase() + (n % 7)));
      }
      let length = 0;
      for (const [word, seen] of counts.entries()) length += word.length + [...seen.values()].join().length;
      return length + RUN;`,
    answer: 214479,
  },
  files: files(2000),
  promises: files(500, "promises"),
  large: largeFile(50),
  streams: {
    ...oneFile(10),
    imports: { ...FS, crypto: "node:crypto" },
    body: `
      const hash = crypto.createHash("sha256");
      for await (const chunk of fs.createReadStream("large.txt")) hash.update(chunk);
      return parseInt(hash.digest("hex").slice(0, 8), 16) + RUN;`,
    answer: 0x5c3d3e92,
  },
  typescript: {
    typescript: true,
    body: `${sequence(
      100,
      (n) => `
      interface Item${n} { name: string; price: number }
      function total${n}<T extends Item${n}>(items: readonly T[]): number {
        return items.reduce((sum: number, item: T): number => sum + item.price, 0);
      }`,
    ).join("")}
      return total99([{ name: "tea", price: 3 }, { name: "jam", price: 4 }]) + RUN;`,
    answer: 7,
  },
  console: {
    body: `for (let n = 0; n < 10000; n++) console.log("line", n); return RUN;`,
    answer: 0,
    prints: sequence(10_000, (n) => `line ${n}\n`).join(""),
  },
  pipeline: shell("cat data/*/*.txt | tr -s ', ' '\\n' | grep '^[b-z]' | sort -u | wc -l", 8, files(500).prepare),
  children: shell("for n in 1 2 3 4 5 6 7 8 9 10; do node -p $n; done | tail -1", 10),
  tests: shell("node --test --test-reporter=tap | sed -n 's/^# pass //p'", 200, (root) => writeFiles(root, TEST_FILES)),
  wasm: {
    imports: { query: "./query.mjs" },
    prepare: prepareQuery,
    body: "return (await query()) + RUN;",
    answer: ROWS,
  },
  python: shell("python3 -c 'import json; print(len(json.dumps(list(range(100000)))))'", 688890),
  sqlite: {
    imports: { sqlite: "node:sqlite" },
    body: `
      const database = new sqlite.DatabaseSync(":memory:");
      database.exec("create table sales (shop, amount)");
      const insert = database.prepare("insert into sales values (?, ?)");
      for (let n = 0; n < 20000; n++) insert.run("shop " + (n % 100), n);
      return database.prepare("select shop, sum(amount) from sales group by shop").all().length + RUN;`,
    answer: 100,
  },
  "package-typescript": {
    ...copyPackage(import.meta.dirname, "typescript"),
    imports: { ts: "typescript" },
    body: `return ts.createSourceFile("a.ts", "let a: number; a = 1;", 99).statements.length + RUN;`,
    answer: 2,
  },
  "package-zod": {
    ...copyPackage(PROJECT, "zod"),
    imports: { z: "zod" },
    body: "return z.object({ count: z.number() }).parse({ count: 2 }).count + RUN;",
    answer: 2,
  },
} satisfies Record<string, Workload>;
