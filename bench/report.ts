import type { Figure, Target } from "./rows/row.ts";

/** `measured` and `met` are null where a figure is missing. */
export type Verdict = Target & { measured: number | null; met: boolean | null };

export interface RowResult {
  name: string;
  title: string;
  figures: Figure[];
  targets: Verdict[];
}

const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function valueIn(figures: Figure[], name: string): number {
  const found = figures.find((figure) => figure.name === name);
  return found && "value" in found ? found.value : Number.NaN;
}

export function verdictOn(target: Target, figures: Figure[]): Verdict {
  const measured = valueIn(figures, target.of) / (target.over ? valueIn(figures, target.over) : 1);
  if (!Number.isFinite(measured)) return { ...target, measured: null, met: null };
  return { ...target, measured, met: "atMost" in target ? measured <= target.atMost : measured >= target.atLeast };
}

/** Markdown, padded so that it also reads well in a terminal. */
function table(header: string[], lines: string[][]): string {
  const cells = [header, ...lines].map((line) => line.map((cell) => cell.replaceAll("|", "\\|")));
  const widths = header.map((_, column) => Math.max(...cells.map((line) => line[column]?.length ?? 0)));
  cells.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  return cells.map((line) => `| ${line.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`).join("\n");
}

export function spell(figure: Figure): string {
  return "value" in figure ? `${NUMBER.format(figure.value)} ${figure.unit}` : `no figure: ${figure.reason}`;
}

function comparison(figure: Figure, figures: Figure[]): string {
  if ("reason" in figure) return figure.reason;
  const ratio = figure.value / valueIn(figures, "safeworld");
  if (figure.name === "safeworld" || Number.isNaN(ratio)) return "";
  const slowness = figure.unit.endsWith("/s") ? 1 / ratio : ratio;
  return slowness >= 1 ? `${NUMBER.format(slowness)}x slower` : `**${NUMBER.format(1 / slowness)}x faster**`;
}

function figureLines({ title, figures }: RowResult): string[][] {
  return figures.map((figure, index) => [
    index === 0 ? title : "",
    figure.name,
    "value" in figure ? spell(figure) : "none",
    comparison(figure, figures),
  ]);
}

function targetLines({ title, targets }: RowResult): string[][] {
  return targets.map((verdict, index) => {
    const { of, over, measured, met } = verdict;
    const amount = (value: number): string => `${NUMBER.format(value)}${over ? "x" : ""}`;
    return [
      index === 0 ? title : "",
      over ? `${of} / ${over}` : of,
      "atMost" in verdict ? `at most ${amount(verdict.atMost)}` : `at least ${amount(verdict.atLeast)}`,
      measured === null ? "none" : amount(measured),
      met === null ? "not measured" : met ? "yes" : "**no**",
    ];
  });
}

export function markdown(setting: string, rows: RowResult[]): string {
  const targets = rows.flatMap(targetLines);
  return [
    setting,
    table(["Work", "Of", "Figure", "Beside safeworld"], rows.flatMap(figureLines)),
    ...(targets.length > 0 ? [table(["Work", "Measure", "Target", "Measured", "Met"], targets)] : []),
  ].join("\n\n");
}
