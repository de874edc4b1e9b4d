/** Something wrong in a file, in the same shape for policies, agents and workflows. */
export interface Finding {
  rule: string;
  /** The place in the file's own terms, such as `skills.restock.does`. */
  where: string;
  /** What is wrong, and the way forward. */
  message: string;
  line?: number;
  column?: number;
  /** A warning does not stop the file from loading. The default is `error`. */
  severity?: "error" | "warning";
}

export function isError(finding: Finding): boolean {
  return finding.severity !== "warning";
}

export function formatFinding({ rule, where, message, line, column }: Finding): string {
  const position = line === undefined ? "" : ` (line ${line}${column === undefined ? "" : `, column ${column}`})`;
  return `[${rule} @ ${where}] ${message}${position}`;
}
