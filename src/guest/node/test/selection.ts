import type { Flags } from "./flags.ts";
import type { Test } from "./tree.ts";

const hasOnly = (test: Test): boolean => test.options.only === true || test.children.some(hasOnly);

function matches(test: Test, patterns: RegExp[]): boolean {
  const names = test.lineage.map(({ name }) => name);
  return patterns.some((pattern) => [...names, names.join(" ")].some((name) => name.search(pattern) >= 0));
}

/** Which tests the name patterns and `only` leave out. Under `node --test`, `only` counts only with its flag. */
export function selection(flags: Flags, isChild: boolean): (test: Test) => boolean {
  const wanted = flags.patterns("--test-name-pattern");
  const unwanted = flags.patterns("--test-skip-pattern");
  const isOnlyAsked = flags.has("--test-only");
  const counted = new WeakMap<Test, { children: number; found: boolean }>();

  /** Each child is looked at once, as a file may have thousands. */
  function isChoosy(parent: Test): boolean {
    const { children = 0, found = false } = counted.get(parent) ?? {};
    const now = { children: parent.children.length, found: found || parent.children.slice(children).some(hasOnly) };
    counted.set(parent, now);
    return now.found || parent.runsOnly || (isOnlyAsked && !parent.parent);
  }

  return function isLeftOut(test): boolean {
    if ((isOnlyAsked || !isChild) && isChoosy(test.parent as Test) && !hasOnly(test)) return true;
    if (matches(test, unwanted)) return true;
    if (test.type === "suite" && test.children.length > 0) return test.children.every(isLeftOut);
    return wanted.length > 0 && !matches(test, wanted);
  };
}
