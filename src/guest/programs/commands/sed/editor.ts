import { type Bytes, Failure, insist, type Locale, type Process, systemError } from "../../system.ts";
import { type Regex, replace } from "../regex.ts";
import { type Input, Output, PANIC } from "./lines.ts";
import type { Address, Instruction } from "./script.ts";
import { type Replacement, unambiguous } from "./text.ts";

interface Settings {
  quiet: boolean;
  locale: Locale;
  lineEnd: string;
  width: number;
}

/** Runs a script, a cycle for each line. */
export class Editor {
  /** Set once the script has quit. */
  status: number | undefined;
  readonly #process: Process;
  readonly #script: Instruction[];
  readonly #settings: Settings;
  /** Whether the script must know, at each line, if another follows. */
  readonly #looksAhead: boolean;
  readonly #outputs = new Map<Bytes, Output>();
  /** The lines that `R` has yet to read, last first. */
  readonly #unread = new Map<Bytes, string[]>();
  #lastRegex: Regex | undefined;

  constructor(process: Process, script: Instruction[], stdout: Output, settings: Settings) {
    this.#process = process;
    this.#script = script;
    this.#settings = settings;
    this.#looksAhead = script.some(({ from, to }) => from?.kind === "last" || to?.kind === "last");
    this.#outputs.set("/dev/stdout", stdout);
    for (const { name, text: path } of script) {
      if (!"wWs".includes(name) || !path || this.#outputs.has(path)) continue;
      // GNU's writes to the standard streams that it has, and does not open their files again.
      const open = () => (path === "/dev/stderr" ? process.stderr.share() : process.files.open(path, "write"));
      const file = insist(`couldn't open file ${path}`, open, PANIC);
      this.#outputs.set(path, new Output(settings.lineEnd, file));
    }
  }

  async close(): Promise<void> {
    await this.#flush();
    for (const [path, { stream }] of this.#outputs) if (path !== "/dev/stdout") stream?.close();
  }

  async #flush(): Promise<void> {
    for (const output of this.#outputs.values()) await output.flush();
  }

  /** Line numbers, ranges and the hold space start afresh with each input. */
  async run(input: Input, output: Output): Promise<void> {
    for (const command of this.#script) command.range = isLineZero(command.from) && command.to ? "inside" : "before";
    this.#unread.clear();
    try {
      await this.#cycles(input, output);
    } finally {
      input.close();
    }
  }

  async #cycles(input: Input, output: Output): Promise<void> {
    const script = this.#script;
    const { quiet, lineEnd, locale, width } = this.#settings;
    // Each space remembers whether its line had an end.
    let [space, isEnded, hold, holdIsEnded] = ["", true, "", true];
    let [replaced, restarts] = [false, false];
    let appended: string | undefined;
    const fill = (): Promise<boolean> => this.#flush().then(() => input.fill());
    const append = (): void => {
      if (appended !== undefined) output.add(appended);
      appended = undefined;
    };

    while (this.status === undefined && (restarts || input.isReady || (await fill()))) {
      if (!restarts) {
        space = input.take();
        isEnded = input.wasEnded;
        replaced = false;
        if (this.#looksAhead && !input.isReady) await fill();
      }
      restarts = false;
      let prints = !quiet;
      for (let next = 0; next < script.length; ) {
        const command = script[next++] as Instruction;
        const { name } = command;
        if ((!command.from || this.#selects(command, input, space)) === command.negated) {
          if (name === "{") next = command.number as number;
          continue;
        }
        switch (name) {
          case "s": {
            const first = command.number as number;
            const { expand } = command.replacement as Replacement;
            const result = replace(this.#regex(command.regex), space, expand, first, command.global ? Infinity : first);
            if (result === undefined) break;
            space = result;
            replaced = true;
            if (command.prints) output.line(space, isEnded);
            if (command.text) this.#outputs.get(command.text)?.line(space, isEnded);
            break;
          }
          case "p":
          case "w":
          case "P":
          case "W": {
            const end = name === "P" || name === "W" ? space.indexOf(lineEnd) : -1;
            (this.#outputs.get(command.text) ?? output).line(
              end < 0 ? space : space.slice(0, end),
              end >= 0 || isEnded,
            );
            if (output.isFull) await output.flush();
            break;
          }
          case "c":
          case "d":
          case "D":
            if (name === "c" && command.range !== "inside") output.line(command.text.slice(0, -1));
            restarts = name === "D" && space.includes(lineEnd);
            if (restarts) space = space.slice(space.indexOf(lineEnd) + 1);
            prints = false;
            next = script.length;
            break;
          case "n":
          case "N":
            if (!input.isReady && !(await fill())) {
              next = script.length;
              break;
            }
            if (name === "n" && !quiet) output.line(space, isEnded);
            append();
            space = name === "n" ? input.take() : space + lineEnd + input.take();
            isEnded = input.wasEnded;
            replaced = false;
            if (this.#looksAhead && !input.isReady) await fill();
            break;
          case "b":
          case "t":
          case "T":
            if (name === "b" || replaced === (name === "t")) next = command.number as number;
            if (name !== "b") replaced = false;
            break;
          case "g":
            [space, isEnded] = [hold, holdIsEnded];
            break;
          case "G":
            [space, isEnded] = [space + lineEnd + hold, holdIsEnded];
            break;
          case "h":
            [hold, holdIsEnded] = [space, isEnded];
            break;
          case "H":
            [hold, holdIsEnded] = [hold + lineEnd + space, isEnded];
            break;
          case "x":
            [space, isEnded, hold, holdIsEnded] = [hold, holdIsEnded, space, isEnded];
            break;
          case "a":
            appended = (appended ?? "") + command.text;
            break;
          case "i":
            if (command.text) output.line(command.text.slice(0, -1));
            break;
          case "r":
          case "R": {
            const text = await (name === "r" ? this.#read(command.text) : this.#readLine(command.text));
            if (isLineZero(command.from) && !command.to) output.add(text ?? "");
            else if (text !== undefined) appended = (appended ?? "") + text;
            break;
          }
          case "y":
            space = Array.from(space, (each) => command.mapping?.get(each) ?? each).join("");
            break;
          case "z":
            space = "";
            break;
          case "=":
          case "F":
            output.line(name === "F" ? locale.decode(input.name) : String(input.number));
            break;
          case "l":
            output.add(unambiguous(space, command.number ?? width).replaceAll("\n", lineEnd));
            break;
          case "q":
          case "Q":
            this.status = command.number ?? 0;
            prints &&= name === "q";
            appended = name === "q" ? (appended ?? "") : undefined;
            next = script.length;
        }
      }
      if (prints) output.line(space, isEnded);
      if (!restarts) append();
    }
  }

  #regex(regex: Regex | undefined): Regex {
    this.#lastRegex = regex ?? this.#lastRegex;
    if (!this.#lastRegex) throw new Failure("-e expression #1, char 0: no previous regular expression");
    return this.#lastRegex;
  }

  #matches(address: Address, input: Input, space: string): boolean {
    if (address.kind === "match") return this.#regex(address.regex).test(space);
    if (address.kind === "last") return !input.isReady;
    if (address.kind !== "every") return input.number === (address.number || 1);
    return input.number >= address.number && (input.number - address.number) % address.step === 0;
  }

  #selects(command: Instruction, input: Input, space: string): boolean {
    const [from, to, line] = [command.from as Address, command.to, input.number];
    if (!to) return this.#matches(from, input, space);
    const opens = command.range !== "inside";
    if (opens) {
      // `n` may have passed over the first line.
      if (from.kind === "line" ? command.range === "after" || line < from.number : !this.#matches(from, input, space))
        return false;
      command.range = "inside";
      if (to.kind === "match") return true;
      if (to.kind === "line") command.lastLine = to.number;
      if (to.kind === "+") command.lastLine = line + to.number;
      if (to.kind === "~") command.lastLine = to.number && Math.ceil(line / to.number) * to.number;
    }
    const isNumbered = to.kind === "line" || to.kind === "+" || to.kind === "~";
    if (isNumbered ? line >= command.lastLine : this.#matches(to, input, space)) command.range = "after";
    return to.kind !== "line" || line <= to.number || (opens && this.#matches(from, input, space));
  }

  /** A file that cannot be read counts as empty. */
  async #read(path: Bytes, continuesStdin = false): Promise<string> {
    await this.#outputs.get(path)?.flush();
    const reading = continuesStdin ? this.#process.stdin.readAll() : this.#process.files.read(path);
    return reading.then(this.#settings.locale.decode, (thrown) => systemError(thrown) && "");
  }

  async #readLine(path: Bytes): Promise<string | undefined> {
    const { lineEnd } = this.#settings;
    const lines =
      this.#unread.get(path) ??
      (await this.#read(path, path === "/dev/stdin")).split(RegExp(`(?<=${lineEnd})`)).reverse();
    this.#unread.set(path, lines);
    return lines.pop() || undefined;
  }
}

const isLineZero = (address: Address | undefined): boolean => address?.kind === "line" && address.number === 0;
