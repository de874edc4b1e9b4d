import { type Bytes, changeCase, fromText, refuse, toText } from "../system.ts";
import { ShellArray } from "./arrays.ts";
import { ShellError } from "./control.ts";

export interface Variable {
  value: Bytes | ShellArray | undefined;
  /** The letters of `declare`, such as `r` and `x`. */
  flags: string;
  /** A subshell shares its parent's variables until one of the two changes them. */
  owner?: object;
}

interface Scope {
  readonly variables: Map<Bytes, Variable>;
  /** False for the assignments that come before a command. */
  readonly holdsLocals: boolean;
}

/** Variables whose value the shell works out. */
export interface Computed {
  get(name: Bytes): Variable["value"];
  /** Says whether it took the value. */
  set(name: Bytes, value: Bytes): boolean;
}

const MAX_REFERENCES = 8;

export const isName = (text: Bytes): boolean => /^[A-Za-z_]\w*$/.test(text);

export const withCase = (bytes: Bytes, to: "upper" | "lower"): Bytes =>
  fromText(changeCase(toText(bytes), to === "upper"));

export class Variables {
  readonly #computed: Computed;
  readonly #scopes: Scope[];
  #owner = {};
  /** `set -a`. */
  exportsAll = false;

  constructor(computed: Computed, parent?: Variables) {
    this.#computed = computed;
    const scopes = parent ? parent.#scopes : [{ variables: new Map(), holdsLocals: true }];
    this.#scopes = scopes.map(({ variables, holdsLocals }) => ({ variables: new Map(variables), holdsLocals }));
    if (!parent) return;
    parent.#owner = {};
    this.exportsAll = parent.exportsAll;
  }

  /** The variable of this very name, even if it refers to another. */
  find(name: Bytes): Variable | undefined {
    return this.#scopeOf(name)?.variables.get(name);
  }

  /** The name that `declare -n` leads to. */
  resolve(name: Bytes): Bytes {
    let target = name;
    for (let hops = 0; hops < MAX_REFERENCES; hops++) {
      const variable = this.find(target);
      if (!variable?.flags.includes("n") || !variable.value) return target;
      target = variable.value as Bytes;
      if (!isName(target)) refuse(`A name reference to ${target}`, "Refer to the whole variable.");
    }
    return refuse(`The circular name reference ${name}`, "Give the reference a name of its own.");
  }

  value(name: Bytes): Variable["value"] {
    const variable = this.find(name);
    if (!variable) return this.#computed.get(name);
    return variable.flags.includes("n") ? this.find(this.resolve(name))?.value : variable.value;
  }

  get(name: Bytes, key = "0"): Bytes | undefined {
    const value = this.value(name);
    return value instanceof ShellArray ? value.get(key) : key === "0" ? value : undefined;
  }

  set(name: Bytes, given: Bytes, key?: Bytes): void {
    if (this.#computed.set(name, given)) return;
    const variable = this.writable(name);
    const { flags } = variable;
    const value = flags.includes("u")
      ? withCase(given, "upper")
      : flags.includes("l")
        ? withCase(given, "lower")
        : given;
    if (key === undefined && !(variable.value instanceof ShellArray)) variable.value = value;
    else asArray(variable).set(key ?? "0", value);
    if (this.exportsAll && !flags.includes("x")) variable.flags += "x";
  }

  /** The variable that an assignment would change, made if it is missing. */
  writable(name: Bytes): Variable {
    const variable = this.own(this.resolve(name));
    if (variable.flags.includes("r")) throw new ShellError(`${name}: readonly variable`);
    return variable;
  }

  /** A variable of this shell alone: the visible one, or else the one in the scope that is asked for. */
  own(name: Bytes, where?: "local" | "global" | "innermost"): Variable {
    const { variables } = this.#scopeFor(name, where);
    const found = variables.get(name);
    if (found?.owner === this.#owner) return found;
    const value = found?.value instanceof ShellArray ? found.value.copy() : found?.value;
    const inherited = where === "local" && this.find(name)?.flags.includes("x") ? "x" : "";
    const variable = { value, flags: found?.flags ?? inherited, owner: this.#owner };
    variables.set(name, variable);
    return variable;
  }

  unset(name: Bytes): void {
    const scope = this.#scopeOf(name);
    // A function's own local stays local.
    const staysLocal = scope !== this.#scopes[0] && scope === this.#scopeFor(name, "local");
    if (staysLocal) scope?.variables.set(name, { value: undefined, flags: "" });
    else scope?.variables.delete(name);
  }

  names(): Bytes[] {
    return [...new Set(this.#scopes.flatMap(({ variables }) => [...variables.keys()]))].sort();
  }

  environment(): Map<Bytes, Bytes> {
    const environment = new Map<Bytes, Bytes>();
    for (const { variables } of this.#scopes) {
      for (const [name, { value, flags }] of variables) {
        if (typeof value === "string" && flags.includes("x")) environment.set(name, value);
      }
    }
    return environment;
  }

  push(holdsLocals: boolean): void {
    this.#scopes.push({ variables: new Map(), holdsLocals });
  }

  pop(): void {
    this.#scopes.pop();
  }

  #scopeOf(name: Bytes): Scope | undefined {
    for (let index = this.#scopes.length - 1; index >= 0; index--) {
      if (this.#scopes[index]?.variables.has(name)) return this.#scopes[index];
    }
    return undefined;
  }

  #scopeFor(name: Bytes, where: "local" | "global" | "innermost" | undefined): Scope {
    if (where === "local") return this.#scopes.findLast(({ holdsLocals }) => holdsLocals) as Scope;
    if (where === "innermost") return this.#scopes.at(-1) as Scope;
    return (where === undefined && this.#scopeOf(name)) || (this.#scopes[0] as Scope);
  }
}

/** Makes the variable an array, whose first element is its old value. */
export function asArray(variable: Variable, isAssociative = false): ShellArray {
  if (!(variable.value instanceof ShellArray)) {
    variable.value = new ShellArray(isAssociative, variable.value === undefined ? [] : [variable.value]);
  }
  return variable.value;
}
