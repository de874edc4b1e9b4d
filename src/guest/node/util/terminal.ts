import { load } from "../../kernel.ts";
import { checkOneOf, checkString } from "../shared/checks.ts";

const process = (): NodeJS.Process => load("node/process");
const inspector = (): Units["node/inspect/inspect"] => load("node/inspect/inspect");

interface StyleOptions {
  validateStream?: boolean;
  stream?: { isTTY?: boolean };
}

export function styleText(format: string | string[], text: string, options: StyleOptions = {}): string {
  checkString(text, "text");
  const { colors } = inspector().statics;
  const styles = [format].flat().filter((name) => name !== "none");
  for (const name of styles) checkOneOf(name, "format", Object.getOwnPropertyNames(colors));
  const codes = styles.map((name) => colors[name] as [number, number]);
  if (options.validateStream !== false && !load("node/process/stdio").showsColor(options.stream ?? process().stdout))
    return text;
  return codes.reduceRight((inner, [on, off], index) => {
    // Bold and dim share their end, so there a nested end is kept, and the style begun again after it.
    const resume = `${off === 22 ? `\x1b[${off}m` : ""}\x1b[${on}m`;
    const ends = new RegExp(`\\x1b\\[${off}m(?!(?:\\x1b\\[\\d+m){0,${codes.length - 1 - index}}$)`, "g");
    return `\x1b[${on}m${inner.replace(ends, resume)}\x1b[${off}m`;
  }, text);
}

export function debuglog(section: string, ready?: (log: unknown) => void): (...args: unknown[]) => void {
  const name = section.toUpperCase();
  const isEnabled = (): boolean =>
    (process().env.NODE_DEBUG ?? "")
      .toUpperCase()
      .split(",")
      .some((wanted) => new RegExp(`^${wanted.split("*").map(RegExp.escape).join(".*")}$`).test(name));
  let enabled: boolean | undefined;
  const log = (...args: unknown[]): void => {
    if (enabled === undefined) {
      enabled = isEnabled();
      ready?.(log);
    }
    if (enabled) process().stderr.write(`${name} ${process().pid}: ${inspector().format(...args)}\n`);
  };
  return Object.defineProperty(log, "enabled", { get: isEnabled, enumerable: true });
}
