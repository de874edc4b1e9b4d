const MARKS = ["at safeworld:", "at async safeworld:", "(safeworld:", "<isolated-vm boundary>"];

/** No regular expression: where the stack has just overflowed, to compile one throws a SyntaxError. */
function isOurs(line = ""): boolean {
  return line.startsWith("    at ") && MARKS.some((mark) => line.includes(mark));
}

/** The lines of a stack trace, but for the frames of our own guest code. */
export function withoutOurFrames(lines: string[]): string[] {
  // A built-in such as `Array.map` that our code called is ours too.
  return lines.filter((line, index) => !isOurs(line) && !(line.endsWith("(<anonymous>)") && isOurs(lines[index + 1])));
}
