import { syntaxError, type Token } from "./lexer.ts";
import { type Assignable, BUILTINS, type Element, type Expression, isPlace, type Variable } from "./syntax.ts";

const [CONDITIONAL, IN, COMPARISON, PIPE, CONCATENATION, UNARY] = [1, 4, 6, 7, 8, 11];
const LEVELS = ["", "?", "||", "&&", "in", "~ !~", "< <= > >= == !=", "|", "", "+ -", "* / %", "", "^"];
const PRECEDENCE = new Map(LEVELS.flatMap((signs, level) => signs.split(" ").map((sign) => [sign, level] as const)));
const STARTS_OPERAND = /^(number|string|regex|name|call|getline|[$(!]|\+\+|--)$/;
const MAX_DEPTH = 500;
const ONE: Expression = { kind: "number", value: 1 };

export class ExpressionParser {
  readonly #tokens: Token[];
  protected at = 0;
  #depth = 0;
  /** In the arguments of `print`, outside brackets, `>` and `|` redirect. */
  #printing = false;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  protected peek(): Token {
    return this.#tokens[Math.min(this.at, this.#tokens.length - 1)] as Token;
  }

  protected take(...kinds: string[]): Token | undefined {
    return kinds.includes(this.peek().kind) ? this.#tokens[this.at++] : undefined;
  }

  protected expect(...kinds: string[]): Token {
    return this.take(...kinds) ?? this.fail();
  }

  protected fail(): never {
    const { line, text } = this.peek();
    throw syntaxError(line, `syntax error at ${text === "\n" ? "the end of the line" : `\`${text}'`}`);
  }

  protected list(printing: boolean): Expression[] {
    const outer = this.#printing;
    this.#printing = printing;
    const items = [this.expression()];
    while (this.take(",")) items.push(this.expression());
    this.#printing = outer;
    return items;
  }

  protected target(): Expression {
    return this.expression(CONCATENATION);
  }

  protected expression(lowest = CONDITIONAL): Expression {
    if (++this.#depth > MAX_DEPTH)
      throw syntaxError(this.peek().line, `an expression is nested over ${MAX_DEPTH} deep`);
    let left = this.#unary();
    for (;;) {
      const { kind: operator } = this.peek();
      const level = STARTS_OPERAND.test(operator) ? CONCATENATION : (PRECEDENCE.get(operator) ?? 0);
      if (level < lowest || (this.#printing && (operator === ">" || operator === "|"))) break;
      if (level !== CONCATENATION) this.at++;
      left = this.#infix(left, level === CONCATENATION ? " " : operator, level);
    }
    this.#depth--;
    return left;
  }

  #infix(left: Expression, operator: string, level: number): Expression {
    if (level === IN)
      return { kind: "in", subscripts: left.kind === "list" ? left.items : [left], array: this.reference() };
    if (level === PIPE) return this.expect("getline") && { ...this.#getline(), operator: "|", source: left };
    if (level !== CONDITIONAL) {
      const right = this.expression(operator === "^" ? UNARY : level + 1);
      if (level === COMPARISON && PRECEDENCE.get(this.peek().kind) === level && !this.#printing) this.fail();
      return { kind: "binary", operator, left, right };
    }
    const yes = this.expression();
    this.expect(":");
    return { kind: "conditional", test: left, yes, no: this.expression() };
  }

  #unary(): Expression {
    const sign = this.take("!", "-", "+");
    if (sign) return { kind: "unary", operator: sign.kind, operand: this.expression(UNARY) };
    const operand = this.#primary();
    if (!isPlace(operand)) return operand;
    const step = this.take("++", "--");
    if (step) return { kind: "assign", operator: step.kind.slice(1), place: operand, value: ONE, givesOld: true };
    const assignment = this.take("=", "+=", "-=", "*=", "/=", "%=", "^=");
    if (!assignment) return operand;
    return { kind: "assign", operator: assignment.kind.slice(0, -1), place: operand, value: this.expression() };
  }

  #place(): Assignable {
    const place = this.#primary();
    return isPlace(place) ? place : this.fail();
  }

  #getline(): Expression & { kind: "getline" } {
    return { kind: "getline", place: ["name", "$"].includes(this.peek().kind) ? this.#place() : undefined };
  }

  #primary(): Expression {
    const { kind, text } = this.peek();
    if (kind === "name" && !BUILTINS[text]) return this.reference();
    if (!STARTS_OPERAND.test(kind) && kind !== "-" && kind !== "+") this.fail();
    this.at++;
    switch (kind) {
      case "number":
        return { kind, value: /^0[0-7]+$/.test(text) ? Number.parseInt(text, 8) : Number(text) } as Expression;
      case "string":
      case "regex":
        return { kind, text } as Expression;
      case "$":
        return { kind: "field", index: this.#primary() };
      case "++":
      case "--":
        return { kind: "assign", operator: kind.slice(1), place: this.#place(), value: ONE };
      case "(":
        return { kind: "list", items: this.#enclosed(")") };
      case "getline": {
        const read = this.#getline();
        return this.take("<") ? { ...read, operator: "<", source: this.expression(CONCATENATION + 1) } : read;
      }
      case "name":
      case "call":
        if (!this.take("(")) return text === "length" ? { kind: "call", name: text, args: [] } : this.fail();
        return { kind: "call", name: text, args: this.take(")") ? [] : this.#enclosed(")") };
      default:
        return { kind: "unary", operator: kind, operand: this.#primary() };
    }
  }

  #enclosed(closing: string): Expression[] {
    const items = this.list(false);
    this.expect(closing);
    return items;
  }

  protected reference(): Variable | Element {
    let node: Variable | Element = { kind: "variable", name: this.expect("name").text };
    while (this.take("[")) node = { kind: "element", array: node, subscripts: this.#enclosed("]") };
    return node;
  }
}
