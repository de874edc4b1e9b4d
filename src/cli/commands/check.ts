import path from "node:path";
import type { Command } from "commander";
import type { CheckResult } from "../../index.ts";
import { formatFinding, isError } from "../../protocol/findings.ts";
import { printableLine } from "../../util/printable.ts";
import { EXIT, paint, report } from "../output.ts";
import { withRuntime } from "../session.ts";

export function register(program: Command): void {
  program
    .command("check")
    .description("judge .pia, .md, .yon and policy files, and run nothing")
    .argument("<files...>")
    .action((names: string[], _options, command: Command) =>
      withRuntime(command, async (runtime) => {
        const typed = new Map(names.map((name) => [path.resolve(name), name]));
        const { ok, findings, files } = await runtime.check(...typed.keys());
        const asTyped = <Entry extends { file: string }>(entry: Entry): Entry => ({
          ...entry,
          file: typed.get(entry.file) ?? entry.file,
        });
        const result = { ok, findings: findings.map(asTyped), files: files.map(asTyped) };
        report(result, () => describe(result), ok ? EXIT.done : EXIT.usage);
      }),
    );
}

function describe({ findings, files }: CheckResult): string[] {
  const byFile = Map.groupBy(findings, ({ file }) => file);
  return files.flatMap(({ file, ok, summary = [] }) => [
    `${printableLine(file)}: ${ok ? paint("green", "ok") : paint("red", "invalid")}`,
    ...(byFile.get(file) ?? []).map((finding) => {
      const severity = isError(finding) ? paint("red", "error") : paint("yellow", "warning");
      return `  ${severity} ${printableLine(formatFinding(finding))}`;
    }),
    ...summary.map((line) => `  ${printableLine(line)}`),
  ]);
}
