import { type ErrorCode, SafeworldError } from "../../protocol/errors.ts";
import { type Finding, isError } from "../../protocol/findings.ts";
import { clipped } from "../../util/words.ts";
import { WORKFLOW_LIMITS } from "./limits.ts";

export type Location = Required<Pick<Finding, "where" | "line" | "column">>;

const UNSUPPORTED = "yon-unsupported";

/** What the phases find in one document. */
export class Report {
  readonly #findings: Finding[] = [];
  #foreign = false;
  #broken = false;

  /** The document breaks the format's rules. */
  error(rule: ErrorCode, place: Location, message: string): void {
    this.#broken = true;
    this.#add({ rule, message }, place);
  }

  /** The format allows it, but this runner cannot honour it. */
  unsupported(place: Location, message: string): void {
    this.#add({ rule: UNSUPPORTED, message }, place);
  }

  warn(place: Location, message: string, rule = "yon-advice"): void {
    this.#add({ rule, message, severity: "warning" }, place);
  }

  /**
   * The document is written for another runner: it has no steps, or calls an operation that we lack. None of it will
   * run here, so what we could not honour is only worth a warning.
   */
  markForeign(): void {
    this.#foreign = true;
  }

  /** Whether the next phase has nothing sound to work on. */
  get broken(): boolean {
    return this.#broken;
  }

  /** Errors first, so that the cut never hides them. */
  get findings(): Finding[] {
    return this.#findings
      .map(
        (finding): Finding =>
          this.#foreign && finding.rule === UNSUPPORTED ? { ...finding, severity: "warning" } : finding,
      )
      .sort((a, b) => Number(isError(b)) - Number(isError(a)) || (a.line ?? 0) - (b.line ?? 0))
      .slice(0, WORKFLOW_LIMITS.findings);
  }

  throwIfInvalid(message: string): void {
    const errors = this.findings.filter(isError);
    const rule = errors[0]?.rule;
    if (rule) throw new SafeworldError(rule === UNSUPPORTED ? "E001" : (rule as ErrorCode), message, errors);
  }

  #add(finding: Omit<Finding, "where">, { where, line, column }: Location): void {
    this.#findings.push({ ...finding, where, line, column });
  }
}

/** A document's own words, cut to fit in a message. */
export function quote(text: string): string {
  return `'${clipped(text, 80)}'`;
}
