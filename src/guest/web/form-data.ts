import { describeClasses, type Inspect } from "../node/shared/show.ts";
import { INSPECT } from "../node/shared/symbols.ts";
import { Blob, File } from "./blob.ts";

type FormEntry = [name: string, value: string | File];

type Given = [name: unknown, value: unknown, filename?: string];

function fieldOf(method: string, given: Given): FormEntry {
  const [name, value, filename] = given;
  if (given.length < 2)
    throw new TypeError(`FormData.${method}: 2 arguments required, but only ${given.length} found.`);
  if (!(value instanceof Blob)) {
    if (given.length === 2) return [`${name}`, `${value}`];
    throw new TypeError(`FormData.${method}: Expected value to be an instance of Blob. Wrap it in new Blob([value]).`);
  }
  if (value instanceof File && filename === undefined) return [`${name}`, value];
  const { type, lastModified } = value as File;
  return [`${name}`, new File([value], filename ?? "blob", { type, lastModified })];
}

export class FormData {
  #fields: FormEntry[] = [];

  append(...given: Given): void {
    this.#fields.push(fieldOf("append", given));
  }

  set(...given: Given): void {
    const field = fieldOf("set", given);
    const first = this.#fields.findIndex(([other]) => other === field[0]);
    this.delete(field[0]);
    this.#fields.splice(first === -1 ? this.#fields.length : first, 0, field);
  }

  delete(name: unknown): void {
    this.#fields = this.#fields.filter(([other]) => other !== `${name}`);
  }

  getAll(name: unknown): FormEntry[1][] {
    return this.#fields.flatMap(([other, value]) => (other === `${name}` ? [value] : []));
  }

  get(name: unknown): FormEntry[1] | null {
    return this.getAll(name)[0] ?? null;
  }

  has(name: unknown): boolean {
    return this.get(name) !== null;
  }

  forEach(visit: (value: FormEntry[1], name: string, form: this) => void, receiver?: unknown): void {
    for (const [name, value] of this) visit.call(receiver, value, name, this);
  }

  entries(): IteratorObject<FormEntry> {
    return this.#fields.values().map((field): FormEntry => [...field]);
  }

  keys(): Iterator<string> {
    return this.entries().map(([name]) => name);
  }

  values(): Iterator<FormEntry[1]> {
    return this.entries().map(([, value]) => value);
  }

  [Symbol.iterator](): IteratorObject<FormEntry> {
    return this.entries();
  }

  [INSPECT](depth: number, options: object, inspect: Inspect): string {
    const named = this.#fields.map(([name, value]) => [name, this.getAll(name).length > 1 ? this.getAll(name) : value]);
    const shown = inspect(Object.setPrototypeOf(Object.fromEntries(named), null), { ...options, depth });
    return shown.replace("[Object: null prototype]", "FormData");
  }
}

describeClasses({ FormData });
