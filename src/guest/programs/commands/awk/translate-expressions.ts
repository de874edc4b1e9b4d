import { type Bytes, refuse } from "../../system.ts";
import type { Use } from "./key-types.ts";
import { needsKeyTypes } from "./key-uses.ts";
import { readEscapes, syntaxError } from "./lexer.ts";
import {
  type Assignable,
  BUILTINS,
  type Element,
  type Expression,
  isPlace,
  type Program,
  type Variable,
} from "./syntax.ts";

/** JavaScript, and what it is known to give. A field's `code` is its index, since it is read as whatever is wanted. */
interface Typed {
  type: "number" | "string" | "boolean" | "value" | "field";
  code: string;
}

/** What the translation needs of the running program. */
export interface Services {
  decode(bytes: Bytes): string;
  warn(line: number, message: Bytes): void;
  checkRegex(line: number, source: string): void;
  isArray(scope: string, name: string): boolean;
}

const GIVES_STRING = /^(substr|tolower|toupper|sprintf|gensub|strftime|typeof)$/;
export const WAITS = /^(system|close)$/;
const UNAVAILABLE = /^(SYMTAB|FUNCTAB|LINT|BINMODE|PREC|ROUNDMODE|TEXTDOMAIN)$/;
const ZERO: Expression = { kind: "number", value: 0 };
export const RECORD: Assignable = { kind: "field", index: ZERO };

const typed = (type: Typed["type"], code: string): Typed => ({ type, code: `(${code})` });

/** The parts of a concatenation, all of which gawk evaluates before it takes any as a string. */
const joinedBy = (node: Expression): Expression[] =>
  node.kind === "binary" && node.operator === " " ? [...joinedBy(node.left), node.right] : [node];

/**
 * The code runs with `r`, the `Runtime`, and `g`, its globals. Of the program's text, only names, which are words, and
 * literals, written as JSON, reach it.
 */
export class ExpressionTranslator {
  readonly globals = new Set<string>();
  protected readonly program: Program;
  protected readonly services: Services;
  /** The function that is being translated, or "". */
  protected scope = "";
  protected line = 1;
  protected temporaries = 0;
  /** "await " if the program's functions may have to wait. */
  protected wait = "";
  /** Whether the code follows the types of keys, as key-types.ts describes. */
  protected readonly tracksKeys: boolean;

  constructor(program: Program, services: Services) {
    this.program = program;
    this.services = services;
    this.tracksKeys = needsKeyTypes(program);
  }

  protected fail(problem: string): never {
    throw syntaxError(this.line, `error: ${problem}`);
  }

  protected temporary(): string {
    return `t${this.temporaries++}`;
  }

  protected as(wanted: Exclude<Typed["type"], "field">, node: Expression | Typed): string {
    const { type, code } = "kind" in node ? this.#translate(node) : node;
    if (type === "field" && wanted !== "string" && this.tracksKeys)
      return this.as(wanted, typed("value", `record.shared(${code})`));
    if (type === "field" && wanted !== "boolean") return `record.${wanted}(${code})`;
    if (type === "field") return `toBoolean(record.value(${code}))`;
    if (type === wanted || (wanted === "value" && type !== "boolean")) return code;
    if (type === "boolean") return wanted === "string" ? `(${code} ? "1" : "0")` : `(${code} ? 1 : 0)`;
    if (type === "value" && wanted === "boolean" && this.tracksKeys) return `toBoolean(settled(${code}))`;
    return `${{ number: "toNumber", string: "r.text", boolean: "toBoolean", value: "" }[wanted]}(${code})`;
  }

  /** As `print` shows it, which differs from a string only in the format of a number. */
  protected printed(node: Expression): string {
    const value = this.#translate(node);
    return value.type === "string" || value.type === "field"
      ? this.as("string", value)
      : `r.printed(${this.as("value", value)})`;
  }

  #variable(name: string): string {
    if (this.program.functions.get(this.scope)?.parameters.includes(name)) return `$${name}`;
    if (this.program.functions.has(name)) this.fail(`function \`${name}' called with space between name and \`('`);
    if (UNAVAILABLE.test(name)) refuse(`awk: ${name}`);
    this.globals.add(name);
    return `g.$${name}`;
  }

  protected array(node: Expression): string {
    if (node.kind === "variable") return this.#variable(node.name);
    if (node.kind !== "element") this.fail("an array was expected");
    return this.lookUp(node, "read", (array, key) => `subarray(${array}, ${key})`);
  }

  /** `code` must evaluate the array and then the key, once each. */
  protected lookUp(node: Omit<Element, "kind">, use: Use, code: (array: string, key: string) => string): string {
    const { subscripts } = node;
    const array = this.array(node.array);
    const joined = (): string => subscripts.map((each) => this.as("string", each)).join(" + r.text(g.$SUBSEP) + ");
    if (!this.tracksKeys) return code(array, joined());
    const table = this.temporary();
    const value = subscripts.length > 1 ? joined() : this.as("value", subscripts[0] as Expression);
    return code(`(${table} = ${array})`, `noteKey(${table}, ${value}, "${use}", r.text)`);
  }

  /** `change` gets the old value and a function that stores a new one. The place's own parts are evaluated once. */
  protected update(place: Assignable, change: (old: Typed, store: (code: string) => string) => string): string {
    if (place.kind === "variable") {
      const name = this.#scalar(place);
      return `(${change({ type: "value", code: name }, (code) => `(${name} = ${code})`)})`;
    }
    const key = this.temporary();
    if (place.kind === "field") {
      const code = change({ type: "field", code: key }, (value) => `record.assign(${key}, ${value})`);
      return `(${key} = ${this.as("number", place.index)}, ${code})`;
    }
    const array = this.temporary();
    const code = change(typed("value", `element(${array}, ${key})`), (value) => `store(${array}, ${key}, ${value})`);
    return this.lookUp(place, "write", (table, text) => `(${array} = ${table}, ${key} = ${text}, ${code})`);
  }

  #scalar({ name }: Variable): string {
    if (this.services.isArray(this.scope, name)) this.fail(`attempt to use array \`${name}' in a scalar context`);
    return this.#variable(name);
  }

  protected regex(node: Expression): string {
    return `r.regex(${node.kind === "regex" ? this.#regexSource(node.text) : this.as("string", node)})`;
  }

  #regexSource(text: Bytes): string {
    const source = this.services.decode(text);
    this.services.checkRegex(this.line, source);
    return JSON.stringify(source);
  }

  #translate(node: Expression): Typed {
    switch (node.kind) {
      case "number":
        return typed("number", `${node.value}`);
      case "string": {
        const bytes = readEscapes(node.text, (message) => this.services.warn(this.line, message));
        return typed("string", JSON.stringify(this.services.decode(bytes)));
      }
      case "regex":
        return typed("boolean", `${this.regex(node)}.test(record.string(0))`);
      case "variable":
        return typed("value", this.#variable(node.name));
      case "field":
        return typed("field", this.as("number", node.index));
      case "element":
        return typed(
          "value",
          this.lookUp(node, "read", (array, key) => `element(${array}, ${key})`),
        );
      case "list":
        return node.items.length === 1
          ? this.#translate(node.items[0] as Expression)
          : this.fail("a list is out of place");
      case "in":
        return typed(
          "boolean",
          this.lookUp(node, "in", (array, key) => `${array}.has(${key})`),
        );
      case "unary":
        if (node.operator === "!") return typed("boolean", `!${this.as("boolean", node.operand)}`);
        return typed("number", `${node.operator}${this.as("number", node.operand)}`);
      case "binary":
        return this.#binary(node.operator, node.left, node.right);
      case "conditional":
        return typed(
          "value",
          `${this.as("boolean", node.test)} ? ${this.as("value", node.yes)} : ${this.as("value", node.no)}`,
        );
      case "assign":
        return this.#assignment(node);
      case "call":
        return BUILTINS[node.name] === undefined
          ? this.#call(node.name, node.args)
          : this.#builtin(node.name, node.args);
      case "getline": {
        const [result, { operator, source, place = RECORD }] = [this.temporary(), node];
        const read = source ? `r.io.getline("${operator}", ${this.as("string", source)})` : "input.getline()";
        const assign = this.update(place, (_, store) => store(`fromInput(${result})`));
        return typed("number", `${result} = await ${read}, typeof ${result} === "string" ? (${assign}, 1) : ${result}`);
      }
    }
  }

  #arithmetic(operator: string, left: string, right: string): string {
    if (operator === "/" || operator === "%") return `(${left} ${operator} divisor(${right}, "${operator}"))`;
    return `(${left} ${operator === "^" ? "**" : operator} ${right})`;
  }

  #binary(operator: string, leftNode: Expression, rightNode: Expression): Typed {
    if (operator === " " && this.tracksKeys) {
      const values = [...joinedBy(leftNode), rightNode].map((each) => this.as("value", each));
      return typed("string", `[${values}].map(r.text).join("")`);
    }
    const left = this.#translate(leftNode);
    if (operator.endsWith("~")) {
      const text = this.temporary();
      return typed(
        "boolean",
        `${text} = ${this.as("string", left)}, ${operator.slice(0, -1)}${this.regex(rightNode)}.test(${text})`,
      );
    }
    const right = this.#translate(rightNode);
    const both = (type: "number" | "string" | "boolean" | "value") =>
      [this.as(type, left), this.as(type, right)] as const;
    if (operator === " ") return typed("string", both("string").join(" + "));
    if (operator === "&&" || operator === "||") return typed("boolean", both("boolean").join(operator));
    if (!/[<=>]/.test(operator)) return typed("number", this.#arithmetic(operator, ...both("number")));
    if (left.type === "number" && right.type === "number") return typed("boolean", both("number").join(operator));
    if (this.tracksKeys) return typed("boolean", `${this.comparison(...both("value"))} ${operator} 0`);
    const type = left.type === "string" || right.type === "string" ? "string" : "value";
    return typed("boolean", `r.compare(${both(type)}) ${operator} 0`);
  }

  protected comparison(left: string, right: string): string {
    return this.tracksKeys ? `r.compare(...comparable(${left}, ${right}))` : `r.compare(${left}, ${right})`;
  }

  #assignment({ operator, place, value, givesOld }: Expression & { kind: "assign" }): Typed {
    const held = this.temporary();
    if (givesOld) {
      const step = (old: Typed, store: (code: string) => string): string =>
        `${held} = ${this.as("number", old)}, ${store(`${held} ${operator} 1`)}, ${held}`;
      return typed("number", this.update(place, step));
    }
    // The right side goes first, so `a[k] = length(a)` does not count its own element.
    // When keys are tracked, it is converted to a number only after the element is made, as in gawk.
    const isNumber = operator !== "" && !this.tracksKeys;
    const first = `${held} = ${this.as(isNumber ? "number" : "value", value)}`;
    const operand = isNumber ? held : `toNumber(${held})`;
    const copy = this.tracksKeys ? `kept(${held})` : held;
    const change = this.update(place, (old, store) =>
      store(operator ? this.#arithmetic(operator, this.as("number", old), operand) : copy),
    );
    return typed(operator ? "number" : "value", `${first}, ${change}`);
  }

  #call(name: string, args: Expression[]): Typed {
    const parameters = this.program.functions.get(name)?.parameters;
    if (!parameters) return typed("value", `fatal("function \`${name}' not defined")`);
    const values = args.map((each, index) =>
      each.kind === "element" && this.services.isArray(name, parameters[index] ?? "")
        ? this.array(each)
        : this.as("value", each),
    );
    return typed("value", `${this.wait}f$${name}(${values})`);
  }

  #builtin(name: string, args: Expression[]): Typed {
    const signature = BUILTINS[name] as string;
    const kinds = signature.replace(/(.)\*/, (_, kind) => kind.repeat(args.length));
    if (args.length > kinds.length || args.length < signature.replace(/[^A-Z]/g, "").length) {
      this.fail(`${args.length} is invalid as number of arguments for ${name}`);
    }
    const values = args.map((each, index) => {
      const kind = kinds.charAt(index).toLowerCase();
      if (kind === "r" || (name === "split" && index === 2 && each.kind === "regex")) return this.regex(each);
      if (kind === "a" || kind === "p") return kind === "a" ? this.array(each) : "";
      return this.as(kind === "n" ? "number" : kind === "s" ? "string" : "value", each);
    });
    if (name !== "sub" && name !== "gsub") {
      return typed(
        GIVES_STRING.test(name) ? "string" : "number",
        `${WAITS.test(name) ? "await " : ""}builtins.${name}(${values})`,
      );
    }
    const [result, target] = [this.temporary(), args[2] ?? RECORD];
    const substitute = (old: Expression | Typed, store: (code: string) => string): string =>
      `${result} = builtins.${name}(${values[0]}, ${values[1]}, ${this.as("string", old)}),
       ${result}.count && ${store(`${result}.text`)}, ${result}.count`;
    return typed("number", isPlace(target) ? this.update(target, substitute) : substitute(target, String));
  }
}
