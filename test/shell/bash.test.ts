import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { compare } from "./compare.ts";

const LISTS = path.join(import.meta.dirname, "lists");

test.each(fs.readdirSync(LISTS))("No silent difference from bash: %s", { timeout: 300_000 }, async (list) => {
  expect(await compare(createRuntime, path.join(LISTS, list))).toEqual([]);
});
