import { type Bytes, characters, Failure, insist, refuse, type Stream } from "../../system.ts";
import { assign, assignList, targetNamed } from "../assign.ts";
import { delimiterOf, separatorsOf } from "../expand/segments.ts";
import type { Shell } from "../shell.ts";
import { setTimer } from "../task.ts";
import { isName } from "../variables.ts";
import { type Builtin, type Call, notAName, numberOf, optionsOf } from "./builtin.ts";

const READ = {
  array: "-a=",
  delimiter: "-d=",
  most: "-n=",
  exactly: "-N=",
  prompt: "-p=",
  raw: "-r",
  silent: "-s",
  edit: "-e",
  timeout: "-t=",
  from: "-u=",
} as const;
const MAPFILE = { delimiter: "-d=", most: "-n=", origin: "-O=", skip: "-s=", trim: "-t", from: "-u=" } as const;

/** An escaped byte is held 256 higher until the fields are split, so that it is no separator. */
const protect = (byte: Bytes): string => String.fromCharCode(byte.charCodeAt(0) + 256);
const unprotect = (text: string): Bytes =>
  text.replace(/[\u0100-\u01ff]/g, (each) => String.fromCharCode(each.charCodeAt(0) - 256));

/** What `-d` names, where an empty value is NUL. */
const lineEndOf = (given = "\n"): Bytes => given.charAt(0) || "\0";

function inputOf(shell: Shell, from = "0"): Stream {
  const stream = shell.descriptors.get(numberOf(from, "invalid file descriptor specification"));
  if (!stream) throw new Failure(`${from}: invalid file descriptor: Bad file descriptor`);
  return stream;
}

interface Taken {
  text: string;
  isComplete: boolean;
}

async function readLine(input: Stream, delimiter: Bytes, isRaw: boolean): Promise<Taken> {
  const line = (await input.readLine(delimiter)) ?? "";
  const isComplete = line.endsWith(delimiter);
  if (isRaw || !line.includes("\\")) return { text: isComplete ? line.slice(0, -1) : line, isComplete };
  let goesOn = false;
  const text = line.replace(/\\(.?)/gs, (_, byte: Bytes, at: number) => {
    goesOn = isComplete && at === line.length - 2;
    return byte === "\n" || byte === "" ? "" : protect(byte);
  });
  if (!goesOn) return { text: isComplete ? text.slice(0, -1) : text, isComplete };
  const rest = await readLine(input, delimiter, false);
  return { ...rest, text: text + rest.text };
}

async function readCharacters(
  input: Stream,
  count: number,
  delimiter: Bytes | undefined,
  isRaw: boolean,
): Promise<Taken> {
  const next = async (): Promise<Bytes | undefined> => {
    const chunk = (await input.read()) ?? "";
    const [first = ""] = characters(chunk.slice(0, 4));
    input.unread(chunk.slice(first.length));
    return first || undefined;
  };
  let text = "";
  for (let left = count; left > 0; left--) {
    const character = await next();
    if (character === undefined || character === delimiter) return { text, isComplete: character !== undefined };
    const escaped = character === "\\" && !isRaw ? ((await next()) ?? "") : undefined;
    if (escaped === "\n") left++;
    else text += escaped?.replace(/./gs, protect) ?? character;
  }
  return { text, isComplete: true };
}

/** At most `most` fields, of which the last is all that is left. */
function split(line: string, separators: Bytes, most: number): string[] {
  if (separators === "") return line === "" ? [] : [line];
  const { regex, edges } = delimiterOf(separators);
  const text = line.replace(edges, "");
  const fields: string[] = [];
  let start = 0;
  for (const match of text.matchAll(regex)) {
    const end = match.index + match[0].length;
    if (fields.length === most - 1 && end < text.length) break;
    fields.push(text.slice(start, match.index));
    start = end;
  }
  return start < text.length ? [...fields, text.slice(start)] : fields;
}

async function read(shell: Shell, call: Call): Promise<number> {
  const { options, operands } = optionsOf(call, READ);
  const input = inputOf(shell, options.from);
  const delimiter = lineEndOf(options.delimiter);
  const count = options.exactly ?? options.most;
  const isRaw = options.raw === true;
  if (options.timeout !== undefined && !(Number(options.timeout) > 0)) refuse(`read -t ${options.timeout}`);
  const cancel =
    options.timeout &&
    setTimer(Number(options.timeout) * 1000, () =>
      shell.session.keep((async () => refuse("read: a timeout that runs out"))()),
    );
  const { text: all, isComplete } = await insist(`read error: ${options.from ?? 0}`, () =>
    count === undefined
      ? readLine(input, delimiter, isRaw)
      : readCharacters(input, numberOf(count, "invalid number"), options.exactly ? undefined : delimiter, isRaw),
  );
  if (cancel) cancel();
  const text = all.replaceAll("\0", "");
  const separators = options.exactly || (operands.length === 0 && !options.array) ? "" : separatorsOf(shell);
  const fields = split(text, separators, options.array ? Infinity : operands.length).map(unprotect);
  if (options.array) assignList(shell, options.array, fields);
  else {
    for (const [index, name] of (operands.length > 0 ? operands : ["REPLY"]).entries()) {
      const target = isName(name) ? { name } : await targetNamed(shell, name);
      if (!target) throw notAName(name);
      assign(shell, { ...target, value: fields[index] ?? "" });
    }
  }
  return isComplete ? 0 : 1;
}

async function mapfile(shell: Shell, call: Call): Promise<number> {
  const { options, operands } = optionsOf(call, MAPFILE);
  const [name = "MAPFILE"] = operands;
  if (!isName(name)) throw notAName(name);
  const input = inputOf(shell, options.from);
  const delimiter = lineEndOf(options.delimiter);
  const [most, skip, origin] = [options.most, options.skip, options.origin].map((each) =>
    numberOf(each ?? "0", "invalid line count"),
  ) as [number, number, number];
  if (options.origin === undefined) assignList(shell, name, []);
  for (let index = -skip; index < (most || Infinity); index++) {
    const line = await input.readLine(delimiter);
    if (line === undefined) break;
    const value = options.trim && line.endsWith(delimiter) ? line.slice(0, -1) : line;
    if (index >= 0) shell.variables.set(name, value.replace(/\0.*/s, ""), `${origin + index}`);
  }
  return 0;
}

export const READERS: Record<string, Builtin> = { read, mapfile, readarray: mapfile };
