import { FILE } from "../../../protocol/file-calls.ts";
import { type Bytes, insist, type Process, systemError } from "../system.ts";
import { parseScript } from "./perl/script.ts";
import { type State, unsupported } from "./perl/state.ts";
import { saveEdit } from "./shared/in-place.ts";
import { copyBlocks } from "./shared/operands.ts";

/** Perl's one-liners that filter or edit lines. Any other Perl is refused. */

interface Switches {
  code: Bytes[];
  loop?: "n" | "p";
  /** What ends a record. With "", a file is one record. */
  separator: Bytes;
  chomps: boolean;
  /** Present with `-i`. */
  suffix?: Bytes;
}

function parseSwitches(args: Bytes[]): Switches {
  const switches: Switches = { code: [], separator: "\n", chomps: false };
  while (/^-./s.test(args[0] ?? "")) {
    const arg = args.shift() as Bytes;
    if (arg === "--") break;
    for (const [each] of arg.slice(1).matchAll(/[ei].*|[0l]\d*|./gs)) {
      if (each[0] === "e") switches.code.push(each.slice(1) || (args.shift() ?? unsupported("-e without code")));
      else if (each[0] === "i") switches.suffix = each.slice(1);
      else if (each === "p" || each === "n") switches.loop = switches.loop === "p" ? "p" : each;
      else if (each === "0" || each === "0777") switches.separator = each === "0" ? "\0" : "";
      else if (each === "l") switches.chomps = true;
      else unsupported(`the option -${each}`);
    }
  }
  if (switches.code.length === 0 || !switches.loop) unsupported("a program without -e and either -p or -n");
  if (switches.chomps && switches.separator !== "\n") unsupported("-l together with -0");
  return switches;
}

export async function perl(process: Process): Promise<void> {
  const names = [...process.args];
  const { code, loop, separator, chomps, suffix } = parseSwitches(names);
  const script = parseScript(code.join("\n"), process.env);
  const state: State = { record: "", number: 0, printed: "", lineEnd: chomps ? "\n" : "" };
  const records = separator ? RegExp(`[^${separator}]*${separator}|[^${separator}]+`, "g") : /^.*/s;

  function filter(text: Bytes): Bytes {
    state.printed = "";
    for (const record of text.match(records) ?? []) {
      state.record = chomps ? record.replace(/\n$/, "") : record;
      state.number++;
      script(state);
      if (loop === "p") state.printed += state.record + state.lineEnd;
    }
    return state.printed;
  }

  for (const name of names.length > 0 ? names : ["-"]) {
    try {
      if (suffix === undefined || name === "-") {
        using input = process.input(name);
        if (separator === "\n") await copyBlocks(input, process, filter);
        else await process.stdout.write(filter(await input.readAll()));
      } else if (process.files.stat(name).type === FILE) {
        const old = await process.files.read(name);
        const edited = filter(old);
        await insist(`Can't do inplace edit on ${name}`, () => saveEdit(process.files, name, old, edited, suffix));
      } else await process.stderr.write(`Can't do inplace edit: ${name} is not a regular file.\n`);
    } catch (thrown) {
      await process.stderr.write(`Can't open ${name}: ${systemError(thrown).message}.\n`);
    }
  }
}
