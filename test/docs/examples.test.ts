import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { codeBlocks, shop } from "../support/examples.ts";
import { folder, snapshot } from "../support/folders.ts";
import { BIN, safeworld } from "../support/runtime.ts";

const PAGES = ["README.md", ...fs.globSync(["docs/*.md", "native-notes/*.md"])];

test("the README's commands run, show, commit and undo", async () => {
  const where = { root: shop(), state: folder() };
  const commands = codeBlocks("README.md", "sh").flatMap(
    (block) => block.match(/(?<=^npx safeworld ).*?(?= +#)/gm) ?? [],
  );
  const before = snapshot(where.root);
  const untouched = [];
  let plan = "";
  for (const command of commands) {
    const { status, stdout } = await safeworld(where, command.replace("PLAN", plan));
    expect(status, command).toBe(0);
    plan ||= /^Plan (\w+)/m.exec(stdout)[1];
    untouched.push(JSON.stringify(snapshot(where.root)) === JSON.stringify(before));
  }
  expect(untouched).toEqual([true, true, false, true]);
});

test("the README's MCP server lets a model work, and a person commit", async () => {
  const where = { root: shop(), state: folder() };
  const [name, ...given] = JSON.parse(codeBlocks("README.md", "json")[0]).mcpServers.safeworld.args;
  const args = [BIN, ...given.map((arg) => arg.replace("/path/to/project", where.root)), "--state", where.state];
  const client = new Client({ name, version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  await client.callTool({ name: "bash", arguments: { command: "node -p '6 * 7' > answer.txt" } });
  expect(fs.existsSync(path.join(where.root, "answer.txt"))).toBe(false);
  const { id } = (await safeworld(where, "show", "--json")).json();
  await safeworld(where, "commit", id, "--yes");
  expect(fs.readFileSync(path.join(where.root, "answer.txt"), "utf8")).toBe("42\n");
});

test.each(["README.md", "docs/embedding.md"])("each program in %s commits its plan", async (page) => {
  const programs = codeBlocks(page, "js");
  expect(programs).not.toEqual([]);
  for (const program of programs) {
    const cwd = shop();
    const modules = path.join(cwd, "../node_modules");
    fs.mkdirSync(modules);
    fs.symlinkSync(process.cwd(), path.join(modules, "safeworld"));
    fs.symlinkSync(path.resolve("node_modules/zod"), path.join(modules, "zod"));
    const env = { ...process.env, XDG_STATE_HOME: folder(), NO_COLOR: "1", FORCE_COLOR: undefined };
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
      cwd,
      env,
    });
    expect([stdout, stderr]).toEqual([expect.stringMatching(/ok: true,\s+committed: [1-9]/), ""]);
  }
});

test("every link between our pages leads somewhere", () => {
  const links = PAGES.flatMap((page) =>
    Array.from(fs.readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, to]) =>
      path.join(page, "..", to),
    ),
  );
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter((file) => !fs.existsSync(file))).toEqual([]);
});

test("every link to a section names a heading of that page", () => {
  const anchorsOf = (page: string): string[] =>
    Array.from(fs.readFileSync(page, "utf8").matchAll(/^#+ (.+)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(fs.readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g))
      .filter(([, to, anchor]) => !anchorsOf(to ? path.join(page, "..", to) : page).includes(anchor))
      .map(([, to, anchor]) => `${page}: ${to}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test("every error code is explained", () => {
  const codes = fs.readFileSync("src/protocol/errors.ts", "utf8").match(/(?<=\| ")[A-Z_]+/g);
  const page = fs.readFileSync("docs/errors.md", "utf8");
  expect(codes.filter((code) => !page.includes(`| \`${code}\` |`))).toEqual([]);
});
