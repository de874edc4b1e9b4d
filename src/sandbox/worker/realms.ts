import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import type { Row } from "../process/board.ts";
import { RECENT_ACTORS, REGULAR } from "../process/setting.ts";
import { Realm } from "./realm.ts";
import { isCached } from "./units.ts";

/** What one worker keeps: the isolate that it used last, and others. Most of their size is earlier runs' garbage. */
const LATEST_MB = 128;
const OTHERS_MB = 32;
/** What most scripts load. A spare has them ready, once that costs little. */
const USUAL_UNITS = ["kernel/async", "loader/es-modules", "node/fs"];
/** These need a run's setting, so they are only compiled. */
const USUAL_UNITS_OF_A_RUN = ["fs/common", "fs/cwd"];
/** While runs arrive back to back, no `setImmediate` fires. Past this many chores, `take` does them instead. */
const MAX_CHORES = 4;

interface Idle {
  realm: Realm;
  sizeMb: number;
}

/** A worker's idle isolates. One is reused only by the same actor, and only after a clean end. */
export class Realms {
  readonly #row: Row;
  /** By actor, least recently used first. */
  readonly #idle = new Map<string, Idle>();
  #idleMb = 0;
  /** Kept for actors that come back to this worker. process/regulars.ts bounds their memory, so `#idleMb` leaves it out. */
  readonly #regulars = new Map<string, { realm: Realm; expiry: NodeJS.Timeout }>();
  /** Has run nothing, so anyone may have it. */
  #spare: Realm | undefined;
  /** For each recent run: trimming the idle isolates, and making a spare. */
  readonly #chores: (() => void)[] = [];

  constructor(row: Row) {
    this.#row = row;
    this.#makeSpare(DEFAULT_LIMITS.memoryMb);
  }

  take(actor: string, memoryMb: number): Realm {
    if (this.#chores.length > MAX_CHORES) this.#doChores();
    const own = this.#remove(actor);
    if (own?.memoryMb === memoryMb) return own;
    own?.dispose();
    const spare = this.#spare;
    if (spare?.memoryMb !== memoryMb) return new Realm(memoryMb);
    this.#spare = undefined;
    return spare;
  }

  /** The work waits until the reply is on its way. */
  giveBack(actor: string, realm: Realm, isHome = false): void {
    const reusable = !realm.isolate.isDisposed;
    if (reusable) {
      this.#remove(actor)?.dispose();
      this.#idle.set(actor, { realm, sizeMb: 0 });
    }
    this.#row.preparing = true;
    this.#chores.push(() => {
      if (reusable) this.#tidy(actor, isHome);
      if (realm.runs <= 1 || !reusable) this.#makeSpare(realm.memoryMb);
    });
    setImmediate(() => this.#doChores());
  }

  /** Drops the isolates of one runtime, or else of all. */
  forget(runtime = ""): void {
    for (const owner of [...this.#idle.keys(), ...this.#regulars.keys()]) {
      if (owner.startsWith(runtime)) this.#remove(owner)?.dispose();
    }
  }

  #doChores(): void {
    for (const chore of this.#chores.splice(0)) chore();
    this.#row.preparing = false;
  }

  #tidy(actor: string, isHome: boolean): void {
    const idle = this.#idle.get(actor);
    if (!idle || idle.sizeMb > 0) return;
    idle.sizeMb = idle.realm.sizeMb();
    this.#idleMb += idle.sizeMb;
    // Garbage left near the limit could cost the next run its memory.
    if (idle.sizeMb > Math.min(LATEST_MB, idle.realm.memoryMb / 2)) this.#remove(actor)?.dispose();
    else this.#ready(idle.realm);
    if (isHome && idle.sizeMb <= REGULAR.isolateMb) this.#keepAtHome(actor);
    for (const oldest of this.#idle.keys()) {
      const othersMb = this.#idleMb - (this.#idle.get(actor)?.sizeMb ?? 0);
      if (othersMb <= OTHERS_MB && this.#idle.size <= RECENT_ACTORS) break;
      this.#remove(oldest)?.dispose();
    }
  }

  #keepAtHome(actor: string): void {
    const realm = this.#remove(actor);
    if (!realm) return;
    const expiry = setTimeout(() => this.#remove(actor)?.dispose(), REGULAR.awayMs).unref();
    this.#regulars.set(actor, { realm, expiry });
  }

  /** A newcomer may never come back, and the next one waits for the spare. */
  #ready(realm: Realm): void {
    if (realm.runs <= 2) realm.shareCode();
    if (realm.runs > 1) realm.prepareUsual();
  }

  #makeSpare(memoryMb: number): void {
    if (this.#spare?.memoryMb === memoryMb) return;
    this.#spare?.dispose();
    this.#spare = new Realm(memoryMb);
    this.#spare.prepare();
    for (const name of USUAL_UNITS) if (isCached(name)) this.#spare.preload(name);
    for (const name of USUAL_UNITS_OF_A_RUN) if (isCached(name)) this.#spare.unit(name);
  }

  #remove(actor: string): Realm | undefined {
    const [idle, regular] = [this.#idle.get(actor), this.#regulars.get(actor)];
    this.#idle.delete(actor);
    this.#idleMb -= idle?.sizeMb ?? 0;
    this.#regulars.delete(actor);
    clearTimeout(regular?.expiry);
    return (idle ?? regular)?.realm;
  }
}
