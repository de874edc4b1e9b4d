import { checkFunction, checkInteger, checkNumber } from "../shared/checks.ts";
import type { Fn } from "../shared/types.ts";
import { scriptFrames } from "../util/call-sites.ts";
import { AssertionPlan } from "./plan.ts";
import { Test, type TestOptions } from "./tree.ts";

export const HOOKS = ["before", "after", "beforeEach", "afterEach"] as const;

function check({ timeout, concurrency }: TestOptions): void {
  if (timeout !== undefined && timeout !== null) checkNumber(timeout, "options.timeout");
  if (concurrency !== undefined && concurrency !== null && typeof concurrency !== "boolean") {
    checkInteger(concurrency, "options.concurrency", 1, 2 ** 32 - 1);
  }
}

/** Takes a name, options and a function, each of which may be left out. */
export function declare(owner: Test, type: Test["type"], args: unknown[], marks?: TestOptions): Promise<void> {
  const fn = args.find((arg) => typeof arg === "function") as Fn | undefined;
  const options: TestOptions = { ...(args.find((arg) => typeof arg === "object" && arg !== null) as object), ...marks };
  check(options);
  const name = (typeof args[0] === "string" && args[0]) || fn?.name || "<anonymous>";
  const [site] = scriptFrames(1);
  const place = {
    line: site?.getLineNumber() ?? 1,
    column: site?.getColumnNumber() ?? 1,
    file: site?.getFileName() ?? "",
  };
  const isLate = owner.state === "ended";
  const parent = isLate ? (owner.lineage[0]?.parent ?? owner) : owner;
  const test = new Test(owner.harness, { parent, type, name, options, place }, fn);
  if (isLate) test.fail("test could not be started because its parent finished", "parentAlreadyFinished");
  if (options.plan !== undefined) test.plan = new AssertionPlan(checkInteger(options.plan, "count"));
  owner.plan?.count();
  owner.harness.emit("test:enqueue", { nesting: test.nesting, name, type, ...place });
  // A suite runs its own children, once it has them all.
  return parent.type === "suite" && parent.state === "waiting" ? Promise.resolve() : parent.schedule(test);
}

export function addHook(owner: Test, kind: (typeof HOOKS)[number], fn: Fn, options?: { timeout?: number }): void {
  checkFunction(fn, "fn");
  const hook = { fn, timeout: options?.timeout };
  if (kind === "before") owner.addBefore(hook);
  else owner.hooks[kind].push(hook);
}
