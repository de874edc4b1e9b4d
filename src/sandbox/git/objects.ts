import { constants, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { MB } from "../../protocol/limits.ts";
import { corrupt, fatal, type GitFolder } from "./folder.ts";
import { applyDelta, type GitObject, inflate, Pack } from "./pack.ts";

const CACHE_BYTES = 24 * MB;
/** Git writes no chain longer than 4,095. */
const MAX_DELTAS = 10_000;
const SHORTEST_ID = 7;
const HEADER_BYTES = 512;

/** A repository's objects, loose and packed. It asks the gate nothing. */
export class Objects {
  readonly folder: GitFolder;
  readonly #cache = new LRUCache<string, GitObject>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes.length + 256,
  });
  readonly #packs: Pack[];

  constructor(folder: GitFolder) {
    this.folder = folder;
    const names = new Set(folder.list("objects/pack"));
    this.#packs = [...names]
      .filter((name) => name.endsWith(".pack") && names.has(name.replace(/pack$/, "idx")))
      .map((name) => new Pack(folder, `objects/pack/${name.slice(0, -".pack".length)}`));
  }

  find(id: string): GitObject | undefined {
    if (!/^[0-9a-f]{40}$/.test(id)) return undefined;
    this.folder.budget.tick();
    const known = this.#cache.get(id);
    if (known) return known;
    for (const [number, pack] of this.#packs.entries()) {
      const offset = pack.offsetOf(id);
      if (offset !== undefined) return this.#unpack(pack, number, offset);
    }
    return this.#loose(id);
  }

  read(id: string, type: string): Buffer {
    const object = this.find(id);
    return object?.type === type ? object.bytes : fatal(`unable to read ${type} ${id}`);
  }

  idsStartingWith(prefix: string): string[] {
    const folder = prefix.slice(0, 2);
    const loose = this.folder.list(`objects/${folder}`).map((name) => folder + name);
    const packed = this.#packs.flatMap((pack) => [...pack.idsStartingWith(prefix)]);
    return [...new Set([...loose.filter((id) => id.startsWith(prefix)), ...packed])];
  }

  /** By default ids grow with the number of packed objects, as git's do. */
  abbreviate(id: string, least: number | undefined): string {
    const count = this.#packs.reduce((sum, pack) => sum + pack.count, 0);
    let length = least ?? Math.max(SHORTEST_ID, Math.ceil(count.toString(2).length / 2));
    const others = this.idsStartingWith(id.slice(0, length)).filter((other) => other !== id);
    while (length < id.length && others.some((other) => other.startsWith(id.slice(0, length)))) length++;
    return id.slice(0, length);
  }

  #loose(id: string): GitObject | undefined {
    const packed = this.folder.read(`objects/${id.slice(0, 2)}/${id.slice(2)}`);
    if (!packed) return undefined;
    const [header, type = "", size] = /^([a-z]+) (\d+)\0/.exec(startOf(packed)) ?? corrupt(`loose object ${id}`);
    this.folder.budget.admit(Number(size));
    const object = { type, bytes: inflate(packed, header.length + Number(size)).subarray(header.length) };
    if (object.bytes.length !== Number(size)) corrupt(`loose object ${id}`);
    this.#cache.set(id, object);
    return object;
  }

  #unpack(pack: Pack, number: number, offset: number): GitObject {
    const deltas: [key: string, delta: Buffer][] = [];
    let held = 0;
    let object: GitObject | undefined;
    for (let at = offset; !object; ) {
      const key = `${number} ${at}`;
      object = this.#cache.get(key);
      if (object) break;
      const { type, bytes, base } = pack.read(at);
      if (base === undefined) {
        object = { type, bytes };
        this.#cache.set(key, object);
      } else if (deltas.push([key, bytes]) > MAX_DELTAS) corrupt("a chain of deltas");
      held += bytes.length;
      this.folder.budget.admit(held);
      at = base ?? at;
    }
    for (const [key, delta] of deltas.reverse()) {
      this.folder.budget.tick();
      object = { type: object.type, bytes: applyDelta(object.bytes, delta, this.folder.budget) };
      this.#cache.set(key, object);
    }
    return object;
  }
}

/** Enough of a loose object to learn its size before memory is taken for it. */
function startOf(packed: Buffer): string {
  try {
    const start = inflateSync(packed.subarray(0, HEADER_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    return start.toString("latin1", 0, 32);
  } catch {
    return "";
  }
}
