import { type Expression, nodesOf, type Rule, type Statement } from "./syntax.ts";
import { ExpressionTranslator, WAITS } from "./translate-expressions.ts";

/** What the translated program gives. */
export type Phases = Record<Rule["phase"], () => Promise<void>>;

const PHASES = ["BEGIN", "BEGINFILE", "main", "ENDFILE", "END"] as const;

/** Translates a program to JavaScript, which V8 then runs as fast as it runs any other. */
export class Translator extends ExpressionTranslator {
  #phase: Rule["phase"] | undefined;
  #loops = 0;
  #switches = 0;

  /** The body of a function that gives the `Phases`. */
  translate(): string {
    const { functions, rules } = this.program;
    const waits = nodesOf([...functions.values()]).some(
      (node) => node.kind === "getline" || (node.kind === "call" && WAITS.test(node.name)),
    );
    this.wait = waits ? "await " : "";
    const declarations = Array.from(functions, ([name, { parameters, body }]) => {
      this.scope = name;
      const locals = parameters.map((each) => `$${each} = ${this.#initial(each)}`);
      return `${waits ? "async " : ""}function f$${name}(${locals}) {${this.#body(() => this.#statement(body))} return UNSET; }`;
    });
    this.scope = "";
    const phases = PHASES.map((phase) => {
      this.#phase = phase;
      const code = (): string =>
        rules.map((rule, index) => (rule.phase === phase ? this.#rule(rule, index) : "")).join("");
      return `async ${phase}() {${this.#body(phase === "main" ? () => eachRecord(code()) : code)}}`;
    });
    const globals = Array.from(this.globals, (name) => `g.$${name} ??= ${this.#initial(name)};`);
    return `${globals.join("")} const inRange = []; ${declarations.join("\n")} return {${phases}};`;
  }

  #initial(name: string): string {
    return this.services.isArray(this.scope, name) ? "new Map()" : "UNSET";
  }

  #body(translate: () => string): string {
    this.temporaries = 0;
    const code = translate();
    return `let ${Array.from({ length: this.temporaries + 1 }, (_, index) => `t${index}`)}; ${code}`;
  }

  #rule({ from, to, body }: Rule, index: number): string {
    this.line = body.line;
    if (!from) return this.#statement(body);
    const starts = `(r.line = ${this.line}, ${this.as("boolean", from)})`;
    if (!to) return `if (${starts}) {${this.#statement(body)}}`;
    return `if (inRange[${index}] || ${starts}) { inRange[${index}] = !${this.as("boolean", to)}; ${this.#statement(body)} }`;
  }

  #statement(node: Statement): string {
    this.line = node.line;
    return `{ r.line = ${node.line}; ${this.#action(node)}; }\n`;
  }

  #loop(body: Statement): string {
    this.#loops++;
    const code = this.#statement(body);
    this.#loops--;
    return code;
  }

  #action(node: Statement): string {
    const optional = (type: "value" | "boolean" | "number", value?: Expression): string =>
      value ? this.as(type, value) : "";
    switch (node.kind) {
      case "block":
        return node.body.map((each) => this.#statement(each)).join("");
      case "expression":
        return this.as("value", node.value);
      case "print":
      case "printf":
        return this.#print(node);
      case "if":
        return `if (${this.as("boolean", node.test)}) ${this.#statement(node.yes)} else {${node.no ? this.#statement(node.no) : ""}}`;
      case "for":
        return `for (${optional("value", node.start)}; ${optional("boolean", node.test)}; ${optional("value", node.step)}) ${this.#loop(node.body)}`;
      case "do":
        return `do ${this.#loop(node.body)} while (${this.as("boolean", node.test)})`;
      case "forIn":
        return `for (const key of r.keys(${this.array(node.array)}, ${this.tracksKeys})) {${this.update(node.key, (_, store) => store("key"))}; ${this.#loop(node.body)}}`;
      case "switch":
        return this.#switch(node);
      case "delete":
        if (node.target.kind === "variable") return `${this.array(node.target)}.clear()`;
        return this.lookUp(node.target, "delete", (array, key) => `${array}.delete(${key})`);
      case "exit":
        return `${node.value ? `r.status = ${this.as("number", node.value)};` : ""} throw EXIT`;
      case "return":
        return this.scope
          ? `return ${optional("value", node.value) || "UNSET"}`
          : this.fail("`return' used outside function context");
      case "break":
      case "continue":
        return this.#loops + (node.kind === "break" ? this.#switches : 0) > 0
          ? node.kind
          : this.fail(`\`${node.kind}' is not allowed outside a loop`);
      default: {
        const skip = node.kind === "nextfile" ? "input.skipFile();" : "";
        if (this.scope || this.#phase === "main") return `${skip} ${this.scope ? "throw NEXT" : "continue records"}`;
        return skip && this.#phase === "BEGINFILE"
          ? `${skip} return`
          : this.fail(`\`${node.kind}' used in ${this.#phase} action`);
      }
    }
  }

  #print({ kind, args, operator, target }: Statement & { kind: "print" | "printf" }): string {
    const text =
      kind === "printf"
        ? this.as("string", { kind: "call", name: "sprintf", args })
        : `${this.#fields(args)} + r.text(g.$ORS)`;
    const writer = target ? `r.io.writer("${operator}", ${this.as("string", target)})` : "r.io.stdout";
    return `${writer}.write(${text}); ${this.scope && !this.wait ? "" : "if (r.io.isBehind) await r.io.catchUp()"}`;
  }

  #fields(args: Expression[]): string {
    if (args.length === 0) return "record.string(0)";
    if (!this.tracksKeys) return args.map((each) => this.printed(each)).join(" + r.text(g.$OFS) + ");
    return `[${args.map((each) => this.as("value", each))}].map((each) => r.printed(each)).join(r.text(g.$OFS))`;
  }

  #switch({ value, cases }: Statement & { kind: "switch" }): string {
    const held = this.temporary();
    const start = `${held} = ${this.as("value", value)};`;
    this.#switches++;
    const branches = cases.map(({ label, body }) => {
      const test =
        label?.kind === "regex"
          ? `${this.regex(label)}.test(r.text(${held}))`
          : label && `${this.comparison(held, this.as("value", label))} === 0`;
      return `${test ? `case ${test}` : "default"}: ${body.map((each) => this.#statement(each)).join("")}`;
    });
    this.#switches--;
    return `${start} switch (true) {${branches.join("")}}`;
  }
}

function eachRecord(rules: string): string {
  return `records: while (input.next() || await input.wait()) {
    try {${rules}} catch (thrown) { if (thrown !== NEXT) throw thrown; }
  }`;
}
