import { describeClasses } from "../node/shared/show.ts";
import { Blob, File } from "./blob.ts";

type FormEntry = [name: string, value: string | File];

function fieldOf(name: unknown, value: unknown, filename: string | undefined): FormEntry {
  if (!(value instanceof Blob)) return [`${name}`, `${value}`];
  if (value instanceof File && filename === undefined) return [`${name}`, value];
  return [`${name}`, new File([value], filename ?? "blob", { type: value.type })];
}

export class FormData {
  #fields: FormEntry[] = [];

  append(name: unknown, value: unknown, filename?: string): void {
    this.#fields.push(fieldOf(name, value, filename));
  }

  set(name: unknown, value: unknown, filename?: string): void {
    const first = this.#fields.findIndex(([other]) => other === `${name}`);
    this.delete(name);
    this.#fields.splice(first === -1 ? this.#fields.length : first, 0, fieldOf(name, value, filename));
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
}
describeClasses({ FormData });
