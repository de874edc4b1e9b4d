import { ExpressionParser } from "./expressions.ts";
import { syntaxError } from "./lexer.ts";
import { BUILTINS, type Expression, type Program, type Rule, type Statement } from "./syntax.ts";

const ENDS_STATEMENT = [";", "\n", "}", "end"];

export class Parser extends ExpressionParser {
  program(): Program {
    const program: Program = { rules: [], functions: new Map() };
    while (this.#skip(";", "\n") && !this.take("end")) {
      if (this.take("function", "func")) this.#function(program);
      else program.rules.push(this.#rule());
    }
    return program;
  }

  #skip(...kinds: string[]): true {
    while (this.take(...kinds));
    return true;
  }

  #function({ functions }: Program): void {
    const { text: name, line } = this.expect("name", "call");
    if (functions.has(name) || BUILTINS[name]) throw syntaxError(line, `function name \`${name}' previously defined`);
    const parameters: string[] = [];
    this.expect("(");
    while (!this.take(")")) {
      if (parameters.length > 0) this.expect(",");
      if (parameters.includes(this.peek().text)) this.fail();
      parameters.push(this.expect("name").text);
    }
    this.#skip("\n");
    functions.set(name, { parameters, body: this.#block() });
  }

  #rule(): Rule {
    const { line, kind } = this.peek();
    if (this.take("BEGIN", "END", "BEGINFILE", "ENDFILE")) return { phase: kind as Rule["phase"], body: this.#block() };
    const from = kind === "{" ? undefined : this.expression();
    const to = this.take(",") && this.expression();
    if (this.peek().kind === "{") return { phase: "main", from, to, body: this.#block() };
    if (this.peek().kind !== "end") this.expect(";", "\n");
    return { phase: "main", from, to, body: { line, kind: "print", args: [] } };
  }

  #block(): Statement {
    const { line } = this.expect("{");
    const body = this.#statements("}");
    this.at++;
    return { line, kind: "block", body };
  }

  #statements(...until: string[]): Statement[] {
    const body: Statement[] = [];
    while (this.#skip(";", "\n") && !until.includes(this.peek().kind)) body.push(this.#statement());
    return body;
  }

  #condition(): Expression {
    this.expect("(");
    return this.#optional(")") ?? this.fail();
  }

  #optional(end: string): Expression | undefined {
    const value = this.peek().kind === end ? undefined : this.expression();
    this.expect(end);
    this.#skip("\n");
    return value;
  }

  #statement(): Statement {
    const { line, kind } = this.peek();
    if (kind === "{") return this.#block();
    if (this.take(";")) return { line, kind: "block", body: [] };
    if (this.take("while")) return { line, kind: "for", test: this.#condition(), body: this.#statement() };
    if (this.take("for")) return this.#for(line);
    if (this.take("switch")) return this.#switch(line);
    if (this.take("if")) {
      const [test, yes] = [this.#condition(), this.#statement()];
      this.#skip(";", "\n");
      return { line, kind: "if", test, yes, no: this.take("else") && this.#statement() };
    }
    const simple = this.#simple(line, kind);
    if (this.peek().kind !== "}") this.expect(";", "\n");
    return simple;
  }

  #simple(line: number, kind: string): Statement {
    if (this.take("break", "continue", "next", "nextfile")) return { line, kind: kind as "break" };
    if (this.take("delete")) return { line, kind: "delete", target: this.reference() };
    if (this.take("exit", "return")) {
      return {
        line,
        kind: kind as "exit",
        value: ENDS_STATEMENT.includes(this.peek().kind) ? undefined : this.expression(),
      };
    }
    if (this.take("do")) {
      const body = this.#statement();
      this.#skip(";", "\n");
      for (const word of ["while", "("]) this.expect(word);
      const test = this.expression();
      this.expect(")");
      return { line, kind: "do", body, test };
    }
    if (!this.take("print", "printf")) return { line, kind: "expression", value: this.expression() };
    const items = [...ENDS_STATEMENT, ">", ">>", "|"].includes(this.peek().kind) ? [] : this.list(true);
    const args = items.length === 1 && items[0]?.kind === "list" ? items[0].items : items;
    const operator = this.take(">", ">>", "|")?.kind;
    return { line, kind: kind as "print", args, operator, target: operator ? this.target() : undefined };
  }

  #for(line: number): Statement {
    this.expect("(");
    const start = this.peek().kind === ";" ? undefined : this.expression();
    if (start?.kind === "in" && start.subscripts[0]?.kind === "variable" && this.take(")")) {
      this.#skip("\n");
      return { line, kind: "forIn", key: start.subscripts[0], array: start.array, body: this.#statement() };
    }
    this.expect(";");
    this.#skip("\n");
    return { line, kind: "for", start, test: this.#optional(";"), step: this.#optional(")"), body: this.#statement() };
  }

  #switch(line: number): Statement {
    const value = this.#condition();
    const cases: { label?: Expression; body: Statement[] }[] = [];
    this.expect("{");
    while (!this.take("}")) {
      const label = this.expect("case", "default").kind === "case" ? this.target() : undefined;
      this.expect(":");
      cases.push({ label, body: this.#statements("case", "default", "}") });
    }
    return { line, kind: "switch", value, cases };
  }
}
