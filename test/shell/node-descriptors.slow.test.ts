import { expect, test } from "vitest";
import { real } from "../git/support.ts";
import { folder } from "../support/folders.ts";
import { setUpTools } from "../tools/support.ts";

const FILES = { in: "1\n2\n3\n" };
const READ = `node -p 'fs.readFileSync("/dev/stdin", "utf8")'`;
const WRITE = `node -e 'fs.writeFileSync("/dev/stdout", "b")'`;

test.each([
  `${WRITE} >o; cat o; ${WRITE} | cat; { echo first; ${WRITE}; } >o; cat o`,
  `{ echo first >&2; node -e 'fs.appendFileSync("/dev/stderr", "b")'; } 2>o; cat o`,
  `{ echo first; node -e 'fs.createWriteStream("/dev/stdout").end("b")'; } >o; cat o`,
  `{ rm in; node -p 'fs.accessSync("/dev/stdin"); fs.existsSync("/dev/stdin") && fs.statSync("/dev/stdin").nlink >= 0'; } <in`,
  `exec 3>o; echo first >&3; mv o p; ${WRITE} >&3; cat p`,
  `${READ} <in; cat in | ${READ}; ${READ} <<<a; { read a; ${READ}; cat; } <in`,
  `node -p 'fs.readSync(0, Buffer.alloc(2)); fs.readFileSync("/dev/stdin") + "-" + fs.readFileSync(0)' <in`,
  `{ read a; node -e 'fs.readSync(0, Buffer.alloc(2))'; cat; } <in; node -p 'fs.statSync("/dev/stdin").size' <in`,
  `{ echo first; node -e 'child_process.execSync("echo a >/dev/stdout", { stdio: "inherit" })'; } >o; cat o`,
])("a standard stream's file is opened anew, as in real Node: %s", async (command) => {
  const { text } = await setUpTools(FILES);
  expect(await text("bash", { command: `${command}; echo "[$?]"` })).toBe(real(folder(FILES), command));
});

test("node says so if a standard stream's file cannot be opened again", async () => {
  const { text } = await setUpTools(FILES);
  expect(await text("bash", { command: `{ rm in; ${READ}; } <in` })).toContain("/dev/stdin, whose file was removed,");
});

test("the policy gates the second opening of a descriptor's file", async () => {
  const policy = { rules: [{ action: "fs.read", resource: "**", verdict: "allow" }] };
  const { text, operations } = await setUpTools(FILES, { policy });
  const write = `node -e 'fs.writeFileSync("/dev/stdin", "b")'`;
  for (const command of ["echo b <in >/dev/stdin", "chmod 777 /dev/stdin <in", `${write} <in`])
    expect(await text("bash", { command }), command).toContain("Refused: ");
  expect(operations()).toEqual([]);
});
