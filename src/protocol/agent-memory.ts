/** Subject, predicate and object, each trimmed and in lower case. */
export type Fact = [subject: string, predicate: string, object: string];

export type Term = string | number | boolean;

/** What a `.pia` agent knows: a set of facts, in the order in which it learned them. */
export interface Memory {
  /** Adds a fact. It replaces none: stock can be both low and ordered. */
  learn(subject: Term, predicate: Term, object: Term): void;
  /** Removes a fact. Without `object`, it removes every fact with this subject and predicate. */
  forget(subject: Term, predicate: Term, object?: Term): void;
  /** Is this fact known? Without `object`, is any fact with this subject and predicate? */
  has(subject: Term, predicate: Term, object?: Term): boolean;
  /** The same as `has`, under the name that the file's verb has. */
  fact(subject: Term, predicate: Term, object?: Term): boolean;
  /** The objects known for this subject and predicate, oldest first. */
  recall(subject: Term, predicate: Term): string[];
  facts(): Fact[];
}

export function termOf(term: Term): string {
  const text = ["string", "number", "boolean"].includes(typeof term) ? String(term).trim().toLowerCase() : "";
  if (text === "") throw new TypeError("Each of a fact's three terms must be a number, a boolean or some text.");
  return text;
}

export class FactSet implements Memory {
  readonly #facts = new Map<string, Fact>();
  #sealed: string | undefined;

  constructor(facts: Iterable<Fact> = []) {
    for (const fact of facts) this.#facts.set(JSON.stringify(fact), fact);
  }

  learn(subject: Term, predicate: Term, object: Term): void {
    const fact: Fact = [termOf(subject), termOf(predicate), termOf(object)];
    this.#writable().set(JSON.stringify(fact), fact);
  }

  forget(subject: Term, predicate: Term, object?: Term): void {
    const facts = this.#writable();
    for (const each of object === undefined ? this.recall(subject, predicate) : [object]) {
      facts.delete(JSON.stringify([subject, predicate, each].map(termOf)));
    }
  }

  has(subject: Term, predicate: Term, object?: Term): boolean {
    if (object === undefined) return this.recall(subject, predicate).length > 0;
    return this.#facts.has(JSON.stringify([subject, predicate, object].map(termOf)));
  }

  fact(subject: Term, predicate: Term, object?: Term): boolean {
    return this.has(subject, predicate, object);
  }

  recall(subject: Term, predicate: Term): string[] {
    const [about, relation] = [termOf(subject), termOf(predicate)];
    const objects: string[] = [];
    for (const fact of this.#facts.values()) if (fact[0] === about && fact[1] === relation) objects.push(fact[2]);
    return objects;
  }

  facts(): Fact[] {
    return Array.from(this.#facts.values(), (fact) => [...fact]);
  }

  /** From now on a change throws `reason`, where it would otherwise be lost without a word. */
  seal(reason: string): this {
    this.#sealed = reason;
    return this;
  }

  #writable(): Map<string, Fact> {
    if (this.#sealed !== undefined) throw new Error(this.#sealed);
    return this.#facts;
  }
}

/** The input of the `skill` program: an agent's module, and which of its functions to call, in this order. */
export interface SkillJob {
  /** Where the guest sees the module. */
  path: string;
  source: string;
  facts: Fact[];
  /** May change the memory. */
  does?: string;
  /** May only read it. */
  asks?: string;
}

export interface SkillReply {
  /** After `does`. */
  facts?: Fact[];
  /** What `asks` returned, as text. Empty is no. */
  answer?: string;
  /** If no function was named: the names of all that the module exports. */
  functions?: string[];
}
