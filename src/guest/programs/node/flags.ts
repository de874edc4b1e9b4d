/** Node's command line. */

export interface Flags {
  /** Every value of each flag that was given, by its long name. One that takes none has "". */
  values: Map<string, string[]>;
  execArgv: string[];
  /** The script, if there is one, and its arguments. */
  operands: string[];
}

/** The message follows `node: `. */
export class UsageError extends Error {}

const SHORT: Record<string, string> = {
  "-c": "--check",
  "-e": "--eval",
  "-p": "--print",
  "-pe": "--print",
  "-r": "--require",
  "-v": "--version",
};

const TAKES_VALUE =
  /^--(eval|require|import|input-type|env-file(-if-exists)?|title|run|redirect-warnings|disable-warning|stack-trace-limit|unhandled-rejections|(experimental-)?test-(reporter(-destination)?|(name|skip)-pattern|timeout|concurrency|isolation|shard|global-setup|coverage-.+))$/;
const SWITCH = /^--(print|check|version|no-warnings|(no|throw)-deprecation|(experimental-)?test(-.+)?)$/;
/** They tune the engine, add to a diagnostic or turn on what is always on, so no result depends on them. */
const HARMLESS =
  /^--(max[-_](old|semi)[-_]space[-_]size|stack[-_]size|trace-.+|pending-deprecation|enable-source-maps|no-experimental-(strip-types|detect-module|require-module|fetch)|experimental-(strip-types|transform-types|detect-module|require-module|modules|json-modules|vm-modules|sqlite|fetch|import-meta-resolve)|use-(openssl|bundled|system)-ca|dns-result-order|abort-on-uncaught-exception)$/;

export function parseFlags(args: readonly string[], values = new Map<string, string[]>()): Flags {
  const add = (name: string, value: string): unknown => values.set(name, [...(values.get(name) ?? []), value]);
  let at = 0;
  while (/^-./.test(args[at] ?? "") && args[at] !== "--") {
    const [spelling = "", attached] = (args[at++] as string).split(/=(.*)/s);
    const name = SHORT[spelling] ?? spelling;
    if (TAKES_VALUE.test(name)) {
      const value = attached ?? args[at++];
      if (value === undefined) throw new UsageError(`${spelling} requires an argument`);
      add(name, value);
    } else if (SWITCH.test(name) || HARMLESS.test(name)) {
      add(name, attached ?? "");
      const code = name === "--print" && (attached ?? (/^[^-]|^$/.test(args[at] ?? "-") && args[at++]));
      if (typeof code === "string") add("--eval", code);
    } else {
      throw new UsageError(`${spelling} is not an option of the sandbox's node. Leave it out.`);
    }
  }
  return { values, execArgv: args.slice(0, at), operands: args.slice(args[at] === "--" ? at + 1 : at) };
}

/** The words of `NODE_OPTIONS`, in which double quotes keep spaces. */
export function splitOptions(text: string): string[] {
  const words = text.match(/(?:"(?:\\.|[^"\\])*"|[^\s"])+/g) ?? [];
  return words.map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"/g, (_, quoted: string) => quoted.replace(/\\(.)/g, "$1")),
  );
}
