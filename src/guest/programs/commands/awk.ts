import { natives } from "../../kernel.ts";
import { type Bytes, Failure, fromText, insist, type Process, parseOptions, refuse, Stream } from "../system.ts";
import { builtinsOf } from "./awk/builtins.ts";
import { FATAL_STATUS, type FileHooks, MainInput } from "./awk/input.ts";
import { comparable, kept, noteKey } from "./awk/key-types.ts";
import { tokenize } from "./awk/lexer.ts";
import { Parser } from "./awk/parser.ts";
import { Runtime } from "./awk/runtime.ts";
import { findArrays } from "./awk/scopes.ts";
import type { Program } from "./awk/syntax.ts";
import { type Phases, Translator } from "./awk/translate.ts";
import {
  divisor,
  element,
  Fatal,
  fatal,
  fill,
  fromInput,
  settled,
  store,
  subarray,
  type Table,
  toBoolean,
  toNumber,
  UNSET,
} from "./awk/values.ts";
import { saveEdit } from "./shared/in-place.ts";
import { readOperand } from "./shared/operands.ts";

const OPTIONS = {
  separator: "-F --field-separator=",
  assign: "-v --assign=",
  file: "-f --file=",
  source: "-e --source=",
  include: "-i --include=",
  intervals: "-r --re-interval",
} as const;

/** Thrown by `exit`, and by `next` in a function. */
const EXIT = Symbol("exit");
const NEXT = Symbol("next");

export { awk as gawk };

export async function awk(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS, { inOrder: true, usageStatus: FATAL_STATUS });
  const runtime = new Runtime(process);
  const { globals, locale } = runtime;
  const sources: Bytes[] = [];
  let input: MainInput | undefined;
  try {
    for (const [name, value] of given) {
      if (name === "source" || name === "file")
        sources.push(name === "file" ? await readSource(process, value) : value);
      if (name === "separator") runtime.assign(`FS=${value}`);
      if (name === "assign" && !runtime.assign(value))
        throw new Failure(`\`${value}' argument to \`-v' not in \`var=value' form`);
      if (name === "include" && value !== "inplace") refuse(`awk: -i ${value}`);
    }
    if (sources.length === 0 && operands.length === 0) throw new Failure("no program was given");
    const program = new Parser(
      tokenize(sources.length > 0 ? sources.join("\n") : (operands.shift() as Bytes)),
    ).program();
    const values = [process.name, ...operands].map((each) => fromInput(locale.decode(each)));
    globals.$ARGC = fill(globals.$ARGV as Table, values, 0);
    for (const [name, value] of process.env)
      store(globals.$ENVIRON as Table, locale.decode(name), fromInput(locale.decode(value)));

    const editing = options.include ? inPlace(runtime) : undefined;
    input = new MainInput(runtime, {
      begin: (name, failed) => Promise.resolve(editing?.begin(name, failed)).then(phases.BEGINFILE),
      end: () => phases.ENDFILE(),
    });
    const phases = load(program, runtime, input);
    const goesOn = await untilExit(phases.BEGIN);
    if (goesOn && program.rules.some(({ phase }) => phase !== "BEGIN")) await untilExit(phases.main);
    await editing?.end();
    await untilExit(phases.END);
    return runtime.status & 255;
  } catch (thrown) {
    if (!(thrown instanceof Fatal)) throw thrown;
    const { $FILENAME: file, $FNR: record } = globals;
    const place = toBoolean(record) ? `(FILENAME=${runtime.text(file)} FNR=${runtime.text(record)}) ` : "";
    throw new Failure(fromText(`cmd. line:${runtime.line}: ${place}fatal: ${thrown.message}`), FATAL_STATUS);
  } finally {
    input?.close();
    await runtime.io.closeAll();
  }
}

function load(program: Program, runtime: Runtime, input: MainInput): Phases {
  const code = new Translator(program, {
    decode: runtime.locale.decode,
    warn: (line, message) => runtime.warn(line, message),
    isArray: findArrays(program),
    checkRegex(line, source) {
      runtime.line = line;
      runtime.regex(source);
    },
  }).translate();
  const names = {
    ...{
      r: runtime,
      g: runtime.globals,
      record: runtime.record,
      input,
      builtins: builtinsOf(runtime),
      EXIT,
      NEXT,
      UNSET,
    },
    ...{ comparable, divisor, element, fatal, fromInput, kept, noteKey, settled, store, subarray, toBoolean, toNumber },
  };
  // The code awaits every promise that it makes, as the rest of the shell does, so it needs no tracking.
  return natives.eval(`(function (${Object.keys(names)}) { "use strict"; ${code}\n})`)(...Object.values(names));
}

async function untilExit(phase: () => Promise<void>): Promise<boolean> {
  try {
    await phase();
    return true;
  } catch (thrown) {
    if (thrown === NEXT) fatal("`next' cannot be called from a BEGIN or END rule");
    if (thrown !== EXIT) throw thrown;
    return false;
  }
}

function readSource(process: Process, path: Bytes): Promise<Bytes> {
  const problem = `fatal: cannot open source file \`${path}' for reading`;
  return insist(problem, () => readOperand(process, path === "/dev/stdin" ? "-" : path), FATAL_STATUS);
}

/** gawk's `-i inplace`: each file is replaced by what is printed from its start until the next file or `END`. */
function inPlace({ io, process, globals, text }: Runtime): FileHooks {
  const { stdout } = io;
  let [path, edited] = ["", ""];
  const gather = Stream.to((bytes) => {
    edited += bytes;
  });
  async function end(): Promise<void> {
    if (io.stdout === stdout) return;
    if (io.hasOpenOutputPipe) refuse("awk: -i inplace with a pipe left open", "Close it in ENDFILE.");
    io.stdout.flush();
    io.stdout = stdout;
    await saveEdit(process.files, path, undefined, edited, fromText(text(globals.$INPLACE_SUFFIX ?? UNSET)));
  }
  return {
    end,
    async begin(name, failed) {
      await end();
      if (failed || name === "-") return;
      [path, edited] = [fromText(name), ""];
      io.stdout = io.writerFor(gather);
    },
  };
}
