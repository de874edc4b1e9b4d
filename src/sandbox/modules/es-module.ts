import type { ExportDefaultDeclaration, Literal, AnyNode as Node } from "acorn";
import { ASYNC } from "../../protocol/insertions.ts";
import type { Imported, Shape } from "../../protocol/module-calls.ts";
import { instrument } from "./instrument.ts";
import { type Dialect, parseModule } from "./parser.ts";
import { type Edit, insertions, type Wrapping } from "./positions.ts";
import { assignedBy, assignedIn, boundNames, readsOfImports } from "./variables.ts";

/** Holds a default export that has no name. One letter, so that its declaration fits where `export default` stood. */
const DEFAULT = "º";

/** An ES module taken apart: `edits` turn its source into the body of a function. */
export class EsModule {
  readonly shape: Shape;
  readonly edits: Edit[] = [];
  /** The variable for each of `shape.imports`. */
  readonly variables: string[] = [];
  /** The expression for each of `shape.locals`. */
  readonly exported: string[] = [];
  /** What must run before the module's own code. */
  prelude: string;
  hasModuleSyntax = false;

  readonly #source: string;
  readonly #wrappings: Wrapping[];
  readonly #imports = new Map<string, Imported>();
  /** Assigned to in a function, whatever the scope. To call too much mutable costs only a getter. */
  readonly #assigned = new Set<string>();
  /** Where a read of an import needs more than `()` after it. */
  readonly #shorthands = new Set<number>();
  readonly #constructed = new Set<number>();

  constructor(source: string, dialect: Dialect, added: Wrapping[]) {
    const { typed, live } = dialect;
    this.#source = source;
    this.shape = {
      requests: [],
      imports: [],
      locals: [],
      reexports: [],
      stars: [],
      awaits: false,
      usesMeta: false,
      typed,
    };
    const skimmed: string[] = [];
    const survey = (node: Node, inFunction: boolean): void => this.#survey(node, inFunction);
    const program = parseModule(source, dialect, survey, (body) => skimmed.push(body));
    const statements = program.body;
    const { wrappings, prelude } = instrument(program, source);
    this.#wrappings = wrappings.concat(added);
    this.prelude = prelude;
    const importsAny = statements.some(({ type }) => type === "ImportDeclaration");
    const reads = importsAny && (typed || live) ? readsOfImports(program) : undefined;
    const isValue = (variable: string): boolean => !typed || reads?.get(variable)?.length !== 0;
    const declared = typed ? new Set(statements.flatMap(declaredBy)) : undefined;

    for (const statement of statements) this.#request(statement, isValue);
    for (const statement of statements) this.#export(statement, declared);
    this.#markMutable(statements, skimmed);
    if (live && reads) this.#callGetters([...reads.values()].flat());
    this.edits = [...insertions(this.#wrappings), ...this.edits];
  }

  #survey(node: Node, inFunction: boolean): void {
    if (inFunction) for (const name of assignedBy(node)) this.#assigned.add(name);
    else if (awaits(node)) this.shape.awaits = true;

    if (node.type === "Property" && node.shorthand) this.#shorthands.add(node.start);
    else if (node.type === "NewExpression") this.#constructed.add(headOf(node.callee).start);
    else if (node.type === "MetaProperty" && node.meta.name === "import") {
      this.shape.usesMeta = true;
      this.hasModuleSyntax = true;
    }
  }

  /** Takes in a statement that names another module. Their order is the order of evaluation. */
  #request(statement: Node, isValue: (variable: string) => boolean): void {
    if (!("source" in statement) || !statement.source || statement.type === "ImportExpression") return;
    const { requests, imports, reexports, stars } = this.shape;
    const request = requests.length;
    const imported = (name: string | null, node: Node): Imported => ({ request, name, at: node.start });
    const attributes = statement.attributes.map(({ key, value }) => [nameOf(key), value.value]);
    let typesOnly = false;
    if (statement.type === "ImportDeclaration") {
      typesOnly = statement.specifiers.length > 0 && !statement.specifiers.some(({ local }) => isValue(local.name));
      for (const specifier of statement.specifiers) {
        const whole = specifier.type === "ImportNamespaceSpecifier" ? null : "default";
        const entry = imported(specifier.type === "ImportSpecifier" ? nameOf(specifier.imported) : whole, specifier);
        this.#imports.set(specifier.local.name, entry);
        if (!isValue(specifier.local.name)) continue;
        this.variables.push(specifier.local.name);
        imports.push(entry);
      }
    } else if (statement.type === "ExportNamedDeclaration") {
      for (const { local, exported } of statement.specifiers) {
        reexports.push({ ...imported(nameOf(local), local), as: nameOf(exported) });
      }
    } else if (statement.exported) reexports.push({ ...imported(null, statement), as: nameOf(statement.exported) });
    else stars.push(request);
    requests.push({
      specifier: nameOf(statement.source),
      at: statement.source.start,
      ...(attributes.length > 0 && { attributes: Object.fromEntries(attributes) }),
      ...(typesOnly && { typesOnly }),
    });
    this.#remove(statement);
  }

  /** In TypeScript, a name that is not `declared` is a type. */
  #export(statement: Node, declared: Set<string> | undefined): void {
    if (statement.type === "ExportDefaultDeclaration") this.#exportDefault(statement);
    if (statement.type !== "ExportNamedDeclaration" || statement.source) return;
    for (const name of boundNames(statement.declaration)) this.#expose(name, name);
    for (const { local, exported } of statement.specifiers) {
      const variable = nameOf(local);
      const imported = this.#imports.get(variable);
      if (imported) this.shape.reexports.push({ ...imported, as: nameOf(exported) });
      else if (declared?.has(variable) !== false) this.#expose(nameOf(exported), variable);
    }
    this.#remove(statement, statement.declaration ? statement.declaration.start : undefined);
  }

  #exportDefault(statement: ExportDefaultDeclaration): void {
    const { declaration } = statement;
    const { start, end } = statement;
    const [name] = declaration.type.endsWith("Declaration") ? boundNames(declaration) : [];
    if (name !== undefined) {
      this.#remove(statement, declaration.start);
      this.#expose("default", name);
    } else if (declaration.type === "FunctionDeclaration") {
      // It stays a declaration, because a cycle may call it before its module runs.
      this.#remove(statement, declaration.start);
      this.#wrappings.push({
        start: declaration.start,
        end: after(FUNCTION, this.#source, declaration.start),
        after: DEFAULT,
      });
      this.prelude += `({}).constructor.defineProperty(${DEFAULT},"name",{value:"default"});`;
      if (declaration.async) this.prelude += `${DEFAULT}=${ASYNC}.track(${DEFAULT});`;
      this.#expose("default", DEFAULT);
    } else {
      // As a property, a function or class gets the name "default".
      const last = this.#source[end - 1] === ";" ? end - 1 : end;
      this.edits.push({ start, end: valueStart(this.#source, start), text: `let ${DEFAULT}={default:` });
      this.edits.push({ start: last, end, text: "};" });
      this.#expose("default", `${DEFAULT}.default`);
    }
    this.hasModuleSyntax = true;
  }

  #expose(as: string, expression: string): void {
    this.shape.locals.push({ as, mutable: false });
    this.exported.push(expression);
  }

  #markMutable(statements: Node[], skimmed: string[]): void {
    const constants = new Set(statements.flatMap(constantsOf));
    const variables = this.exported.filter(
      (name) => !constants.has(name) && name !== DEFAULT && name !== `${DEFAULT}.default`,
    );
    for (const name of assignedIn(skimmed, variables)) this.#assigned.add(name);
    this.shape.locals.forEach((local, index) => {
      local.mutable = this.#assigned.has(this.exported[index] as string);
    });
  }

  /** The semicolon keeps the statements on either side apart. */
  #remove(statement: Node, end = statement.end): void {
    this.hasModuleSyntax = true;
    this.edits.push({ start: statement.start, end, text: ";" });
  }

  #callGetters(reads: Node[]): void {
    for (const read of reads) {
      const { start, end } = read;
      if (this.#shorthands.has(start)) this.#wrappings.push({ start, end, after: `:${nameOf(read)}()` });
      else if (this.#constructed.has(start)) this.#wrappings.push({ start, end, before: "(", after: "())" });
      else this.#wrappings.push({ start, end, after: "()" });
    }
  }
}

const GAP = String.raw`(?:\s|//.*|/\*[^]*?\*/)*`;
const EXPORT_DEFAULT = new RegExp(`export${GAP}default ?`, "y");
const FUNCTION = new RegExp(String.raw`(?:async${GAP})?function${GAP}\*?`, "y");

/** Where the value of an `export default` statement starts. */
export function valueStart(source: string, statementStart: number): number {
  return after(EXPORT_DEFAULT, source, statementStart);
}

function after(pattern: RegExp, source: string, start: number): number {
  pattern.lastIndex = start;
  pattern.test(source);
  return pattern.lastIndex;
}

export function nameOf(node: Node): string {
  return node.type === "Identifier" ? node.name : String((node as Literal).value);
}

export function awaits(node: Node): boolean {
  if (node.type === "ForOfStatement") return node.await;
  return node.type === "AwaitExpression" || (node.type === "VariableDeclaration" && node.kind === "await using");
}

function declaredBy(statement: Node): string[] {
  return boundNames("declaration" in statement ? statement.declaration : statement);
}

function constantsOf(statement: Node): string[] {
  const declaration = "declaration" in statement ? statement.declaration : statement;
  return declaration?.type === "VariableDeclaration" && declaration.kind === "const" ? boundNames(declaration) : [];
}

/** The `a` of `a.b.c`. */
function headOf(node: Node): Node {
  if (node.type === "MemberExpression") return headOf(node.object);
  return node.type === "TaggedTemplateExpression" ? headOf(node.tag) : node;
}
