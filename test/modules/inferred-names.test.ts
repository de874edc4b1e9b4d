import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

const NAMED = `const tools = {}; tools.fail = function () { return new Error().stack.split("\\n")[1] };
  console.log((0, tools.fail)())`;

test.each(["", "require('fs');", "import 'fs';"])(
  "a stack names a function as Node does, after '%s'",
  async (first) => {
    const { runtime } = await setUp();
    expect((await runtime.run({ code: first + NAMED })).stdout).toMatch(/^ +at tools\.fail \(/);
  },
);
