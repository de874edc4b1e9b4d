import type { Bytes } from "../../system.ts";

export type Variable = { kind: "variable"; name: string };
export type Element = { kind: "element"; array: Variable | Element; subscripts: Expression[] };
export type Assignable = Variable | Element | { kind: "field"; index: Expression };

export type Expression =
  | Assignable
  | { kind: "number"; value: number }
  | { kind: "string" | "regex"; text: Bytes }
  | { kind: "list"; items: Expression[] }
  | { kind: "in"; array: Variable | Element; subscripts: Expression[] }
  | { kind: "unary"; operator: string; operand: Expression }
  | { kind: "binary"; operator: string; left: Expression; right: Expression }
  | { kind: "conditional"; test: Expression; yes: Expression; no: Expression }
  | { kind: "assign"; operator: string; place: Assignable; value: Expression; givesOld?: boolean }
  | { kind: "call"; name: string; args: Expression[] }
  | { kind: "getline"; place?: Assignable; operator?: "<" | "|"; source?: Expression };

export type Statement = { line: number } & (
  | { kind: "block"; body: Statement[] }
  | { kind: "expression"; value: Expression }
  | { kind: "print" | "printf"; args: Expression[]; operator?: string; target?: Expression }
  | { kind: "if"; test: Expression; yes: Statement; no?: Statement }
  | { kind: "for"; start?: Expression; test?: Expression; step?: Expression; body: Statement }
  | { kind: "do"; test: Expression; body: Statement }
  | { kind: "forIn"; key: Variable; array: Variable | Element; body: Statement }
  | { kind: "switch"; value: Expression; cases: { label?: Expression; body: Statement[] }[] }
  | { kind: "delete"; target: Variable | Element }
  | { kind: "exit" | "return"; value?: Expression }
  | { kind: "break" | "continue" | "next" | "nextfile" }
);

export interface Rule {
  phase: "BEGIN" | "BEGINFILE" | "main" | "ENDFILE" | "END";
  from?: Expression;
  to?: Expression;
  body: Statement;
}

export interface Program {
  rules: Rule[];
  functions: Map<string, { parameters: string[]; body: Statement }>;
}

/** Each built-in function's parameters: a number, string, regex, array, place or any value. Capitals are required. */
export const BUILTINS: Record<string, string> = Object.setPrototypeOf(
  {
    ...{ length: "v", substr: "SNn", index: "SS", tolower: "S", toupper: "S", sprintf: "Sv*", strtonum: "V" },
    ...{ split: "SAva", patsplit: "SAra", sub: "RSp", gsub: "RSp", gensub: "RSVs", match: "SRa" },
    ...{ int: "N", sqrt: "N", exp: "N", log: "N", sin: "N", cos: "N", atan2: "NN", rand: "", srand: "n" },
    ...{ and: "NNn*", or: "NNn*", xor: "NNn*", lshift: "NN", rshift: "NN", compl: "N" },
    ...{ asort: "Aas", asorti: "Aas", isarray: "V", typeof: "V" },
    ...{ systime: "", strftime: "snv", mktime: "Sv", system: "S", close: "S", fflush: "s" },
  },
  null,
);

export const isPlace = (node: Expression): node is Assignable => ["variable", "element", "field"].includes(node.kind);

/** Every statement and expression under `root`. */
export function* nodesOf(root: object): Generator<Expression | Statement> {
  if ("kind" in root) yield root as Expression | Statement;
  for (const child of Object.values(root)) if (typeof child === "object") yield* nodesOf(child);
}
