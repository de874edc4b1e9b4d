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

function termOf(term: Term): string {
  const text = ["string", "number", "boolean"].includes(typeof term) ? String(term).trim().toLowerCase() : "";
  if (text === "") throw new TypeError("Each of a fact's three terms must be a number, a boolean or some text.");
  return text;
}

function topicOf(subject: Term, predicate: Term): string {
  const about = termOf(subject);
  return `${about.length} ${about}${termOf(predicate)}`;
}

export class FactSet implements Memory {
  readonly #inOrder = new Set<Fact>();
  /** By subject and predicate, and then by object. */
  readonly #topics = new Map<string, Map<string, Fact>>();
  #sealed: string | undefined;

  constructor(facts: Iterable<Fact> = []) {
    for (const fact of facts) this.learn(...fact);
  }

  learn(subject: Term, predicate: Term, object: Term): void {
    this.#checkOpen();
    const fact: Fact = [termOf(subject), termOf(predicate), termOf(object)];
    const topic = topicOf(subject, predicate);
    const objects = this.#topics.get(topic) ?? new Map<string, Fact>();
    if (objects.has(fact[2])) return;
    this.#topics.set(topic, objects.set(fact[2], fact));
    this.#inOrder.add(fact);
  }

  forget(subject: Term, predicate: Term, object?: Term): void {
    this.#checkOpen();
    const objects = this.#topics.get(topicOf(subject, predicate));
    for (const each of object === undefined ? this.recall(subject, predicate) : [termOf(object)]) {
      const fact = objects?.get(each);
      if (fact) this.#inOrder.delete(fact);
      objects?.delete(each);
    }
  }

  has(subject: Term, predicate: Term, object?: Term): boolean {
    const objects = this.#topics.get(topicOf(subject, predicate));
    return Boolean(object === undefined ? objects?.size : objects?.has(termOf(object)));
  }

  fact(subject: Term, predicate: Term, object?: Term): boolean {
    return this.has(subject, predicate, object);
  }

  recall(subject: Term, predicate: Term): string[] {
    return [...(this.#topics.get(topicOf(subject, predicate))?.keys() ?? [])];
  }

  facts(): Fact[] {
    return Array.from(this.#inOrder, (fact) => [...fact]);
  }

  /** From now on a change throws `reason`, where it would otherwise be lost without a word. */
  seal(reason: string): void {
    this.#sealed = reason;
  }

  #checkOpen(): void {
    if (this.#sealed !== undefined) throw new Error(this.#sealed);
  }
}
