import {
  type Bytes,
  Failure,
  insist,
  type Process,
  quote,
  quoteIfNeeded,
  quoteValue,
  type Stat,
  type Stream,
  systemError,
} from "../../system.ts";

/** How the GNU programs take their operands, and what they say of bad ones. */

export function usageError({ name }: Process, message: Bytes, status = 1): Failure {
  return new Failure(`${message}\nTry '${name} --help' for more information.`, status);
}

export function expectOperands(process: Process, operands: Bytes[], least: number, most = Infinity, status = 1): void {
  const [last, extra] = [operands.at(-1), operands[most]];
  if (extra !== undefined) throw usageError(process, `extra operand ${quoteValue(extra)}`, status);
  if (operands.length >= least) return;
  throw usageError(process, `missing operand${last === undefined ? "" : ` after ${quoteValue(last)}`}`, status);
}

type Reporter = Pick<Process, "fail">;

/** Sets the status of a failure, and prints nothing. */
export function silenced(process: Process): Reporter {
  return { fail: () => Object.assign(process, { status: 1 }) };
}

/** Reports a failed file call as `what: reason`, and gives `undefined` for it. */
export function attempt<Result>(process: Reporter, what: Bytes, call: () => Result, status = 1): Result | undefined {
  try {
    return call();
  } catch (thrown) {
    return void process.fail(`${what}: ${systemError(thrown).message}`, status);
  }
}

/** As `attempt`, for a call that gives nothing. */
export const succeeds = (process: Reporter, what: Bytes, call: () => void): boolean =>
  attempt(process, what, () => [call()]) !== undefined;

/** The file that `--reference` names. */
export function referenceOf({ files }: Process, path: Bytes | undefined, follow = true): Stat | undefined {
  if (path === undefined) return undefined;
  return insist(`failed to get attributes of ${quote(path)}`, () => files.stat(path, follow));
}

/** Gives each operand, or else standard input, to `use`. One that cannot be read is reported and passed over. */
export async function eachInput(
  process: Process,
  operands: Bytes[],
  use: (input: Stream, name: Bytes) => Promise<void>,
  describe: (name: Bytes, isOpen: boolean) => Bytes = quoteIfNeeded,
): Promise<void> {
  for (const name of operands.length > 0 ? operands : ["-"]) {
    let input: Stream | undefined;
    try {
      input = process.input(name);
      await use(input, name);
    } catch (thrown) {
      process.fail(`${describe(name, input !== undefined)}: ${systemError(thrown).message}`);
    } finally {
      input?.close();
    }
  }
}

export async function readInput(process: Process, name: Bytes): Promise<Bytes> {
  using input = insist(quoteIfNeeded(name), () => process.input(name));
  return await insist(quoteIfNeeded(name), () => input.readAll());
}

/** `-` is the rest of standard input, whereas /dev/stdin would start a file again. */
export async function readOperand(process: Process, operand: Bytes): Promise<Bytes> {
  return operand === "-" ? process.stdin.readAll() : process.files.read(operand);
}

/** The getter of `to.stdout` is where a signal ends a process, so this reads it anew for each chunk. */
export async function copyStream(
  input: Stream,
  to: Pick<Process, "stdout">,
  change = (chunk: Bytes) => chunk,
): Promise<void> {
  for (let chunk = await input.read(); chunk !== undefined; chunk = await input.read()) {
    await to.stdout.write(change(chunk));
  }
}

/** As `copyStream`, with whole lines. */
export async function copyBlocks(input: Stream, to: Process, change: (lines: Bytes) => Bytes): Promise<void> {
  for (let block = await input.readBlock(); block; block = await input.readBlock())
    await to.stdout.write(change(block));
}

/** Copies the operands, with each line that is not empty changed. */
export function changeLines(
  process: Process,
  operands: Bytes[],
  change: (line: Bytes) => Bytes,
  describe?: (name: Bytes) => Bytes,
): Promise<void> {
  const copy = (input: Stream): Promise<void> =>
    copyBlocks(input, process, (block) => block.replace(/[^\n]+/g, change));
  return eachInput(process, operands, copy, describe);
}

/** Whether a value of `--color` leaves output plain when it goes to no terminal. */
export const isColorless = (when: Bytes): boolean => /^(never|no|none|auto|tty|if-tty)$/.test(when);

export const joinLines = (lines: Bytes[], end = "\n"): Bytes => (lines.length > 0 ? lines.join(end) + end : "");

/** The last of some options that override each other. */
export function lastOf<Name, const Wanted extends Name>(
  given: [Name, Bytes][],
  ...names: Wanted[]
): Wanted | undefined {
  return given.findLast(([name]) => names.includes(name as Wanted))?.[0] as Wanted | undefined;
}

export function valuesOf<Name>(given: [Name, Bytes][], wanted: Name): Bytes[] {
  return given.flatMap(([name, value]) => (name === wanted ? [value] : []));
}

export async function confirm(process: Process, question: Bytes): Promise<boolean> {
  await process.stderr.write(`${process.name}: ${question}? `);
  return /^[yY]/.test((await process.stdin.readLine()) ?? "");
}
