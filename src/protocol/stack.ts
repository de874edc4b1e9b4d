const OURS = /^\s+at (?:(?:async |.*\()?safeworld:|.*<isolated-vm boundary>)/;

/** The lines of a stack trace, but for the frames of our own guest code. */
export function withoutOurFrames(lines: string[]): string[] {
  // A built-in such as `Array.map` that our code called is ours too.
  return lines.filter(
    (line, index) => !OURS.test(line) && !(line.endsWith("(<anonymous>)") && OURS.test(lines[index + 1] ?? "")),
  );
}
