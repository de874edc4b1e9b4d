import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { folder } from "./folders.ts";
import { setUp } from "./runtime.ts";

const SEPARATOR = "\n=====\n";

/** Each case is the body of an async function. What it prints, gives or throws must be as under Node. */
export async function expectAsNode(cases, prelude = "") {
  const steps = cases.map(
    (body) => `await (async () => { ${body} })().then(
      (value) => console.dir(value, { depth: 5 }),
      (error) => console.log("threw", error.name, error.code, error.message));
    process.stdout.write(${JSON.stringify(SEPARATOR)});`,
  );
  const code = `${prelude}; void (async () => { ${steps.join("\n")} })()`;
  const options = { input: code, cwd: folder(), env: {}, encoding: "utf8" } as const;
  const expected = execFileSync(process.execPath, ["--no-warnings"], options).split(SEPARATOR);
  const { runtime } = await setUp();
  const { stdout, error } = await runtime.run({ code });
  expect(error).toBeNull();
  expect(expected).toHaveLength(cases.length + 1);
  const printed = stdout.split(SEPARATOR);
  for (const [index, body] of cases.entries()) expect.soft(printed[index], body).toBe(expected[index]);
}
