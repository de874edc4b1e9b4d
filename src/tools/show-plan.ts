import * as z from "zod";
import { formatHunks } from "../plans/diff/hunks.ts";
import type { NumberedOperation } from "../plans/types.ts";
import { linesThatFit } from "../protocol/tool-calls.ts";
import type { OpenCore } from "../run/core.ts";
import type { Workbench } from "../workbench/workbench.ts";
import { parameters } from "./definitions.ts";
import { defineTool } from "./index.ts";
import type { Tool } from "./types.ts";

/** Diffs are made this many operations at a time, until a page is full. */
const BATCH = 50;

const description =
  "Show the plan: all the changes that your calls have made so far. None has reached the real folder. You cannot commit them, so give the user the plan's id.";
const input = parameters({
  diff: z.boolean().optional().describe("Also show the lines that change in each file"),
  from: z.int().min(1).optional().describe("With diff, the number of the first operation to show"),
});

export function showPlan(core: OpenCore, workbench: Workbench, actor: string): Tool {
  return defineTool({ name: "show_plan", description, input, readOnly: true }, async ({ diff, from = 1 }) => {
    const id = workbench.publish()?.id;
    if (id === undefined) return { ok: true, text: "The plan is empty: there is nothing to commit.", refusals: [] };
    const { summary, narration, risks, operations } = await core.plans.show(id);
    const heading = [
      `Plan ${id}: ${summary}`,
      `A person reviews it with 'safeworld show ${id}' and applies it with 'safeworld commit ${id}'.`,
      ...risks.map(({ message }) => `Risk: ${message}`),
    ];
    if (diff && from > operations.length) {
      return { ok: false, text: `There is no operation ${from}. The last is ${operations.length}.`, refusals: [] };
    }
    const lines = diff
      ? await withDiffs(heading, sections(core, id, actor, operations.slice(from - 1)))
      : cut([...heading, ...narration]);
    return { ok: true, text: lines.join("\n").toWellFormed(), refusals: [] };
  });
}

interface Section {
  n: number;
  lines: string[];
}

/** Each operation with its diff, unless `reader` may not read the file. */
async function* sections(
  core: OpenCore,
  id: string,
  reader: string,
  operations: NumberedOperation[],
): AsyncGenerator<Section> {
  for (let start = 0; start < operations.length; start += BATCH) {
    const batch = operations.slice(start, start + BATCH);
    const diffs = await core.plans.diffs(id, { from: batch[0]?.n, to: batch.at(-1)?.n, reader });
    for (const { n, text, kind, input } of batch) {
      const { hunks = [], note = kind === "effect" ? JSON.stringify(input) : undefined } =
        diffs.find((diff) => diff.n === n) ?? {};
      yield { n, lines: ["", `${n}. ${text}`, ...(note ? [note] : formatHunks(hunks).split("\n").slice(0, -1))] };
    }
  }
}

/** Whole sections while they fit. Only the first is ever cut, so that paging shows all that it can. */
async function withDiffs(heading: string[], all: AsyncIterable<Section>): Promise<string[]> {
  let page = heading;
  for await (const { n, lines } of all) {
    const longer = page.concat(lines);
    if (page !== heading && linesThatFit(longer) < longer.length) {
      return [...cut(page), "", `[Use from=${n} to continue.]`];
    }
    page = longer;
  }
  return cut(page);
}

function cut(lines: string[]): string[] {
  const fit = linesThatFit(lines);
  return fit < lines.length ? [...lines.slice(0, fit), `[${lines.length - fit} more lines]`] : lines;
}
