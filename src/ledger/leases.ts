import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Bodies } from "./bodies.ts";
import type { Database } from "./database.ts";
import { ID_LENGTH } from "./schema.ts";
import type { Steps } from "./steps.ts";

/** Work that has waited this long for a plan belongs to a process that was killed. */
const ABANDONED_MS = 24 * 3_600_000;

/** The plan's id at the end of a lease's name. The end of any other lease's name is no plan's id. */
const LEASED_PLAN = `substr(name, -${ID_LENGTH})`;
/** Holds for a plan that no live workbench goes on from. */
export const NOT_LEASED = `id NOT IN (SELECT ${LEASED_PLAN} FROM leases)`;
/** Ends the leases that the workbench ?1 has on the plan ?2 and on later ones. `0` is the character after `/`. */
export const END_LEASES_FROM_PLAN = `DELETE FROM leases WHERE name BETWEEN ?1 || '/' AND ?1 || '0'
  AND (SELECT seq FROM plans WHERE id = ${LEASED_PLAN}) >= (SELECT seq FROM plans WHERE id = ?2)`;

/**
 * What a live process has stored ahead of a plan. A lease's name is a holder of bodies, or a log that has no plan yet,
 * and ending the lease removes either. A lease on a plan, named `WORKBENCH/OWNER/NUMBER/PLAN`, keeps that plan.
 */
export class Leases {
  readonly #database: Database;
  readonly #bodies: Bodies;
  readonly #steps: Steps;
  readonly #own = new Set<string>();
  readonly #owner = randomUUID();
  /** A workbench is never closed, and a host may resume a new one for each request. */
  readonly #holders = new FinalizationRegistry<string>((name) => this.#endOrLeave(name));
  #takenOnPlans = 0;

  constructor(database: Database, bodies: Bodies, steps: Steps) {
    this.#database = database;
    this.#bodies = bodies;
    this.#steps = steps;
  }

  take(name = `lease:${randomUUID()}`): string {
    if (this.#own.size === 0) this.endAbandoned();
    this.#database.run("INSERT INTO leases VALUES (?, ?)", name, Date.now());
    this.#own.add(name);
    return name;
  }

  /**
   * Keeps a plan until the lease is dropped, its `holder` is collected, or a decision changes what that workbench
   * holds. A holder has one such lease at a time.
   */
  takeOnPlan(workbench: string, plan: string, holder: object): string {
    const name = `${workbench}/${this.#owner}/${++this.#takenOnPlans}/${plan}`;
    this.#database.run("INSERT INTO leases VALUES (?, ?)", name, Date.now());
    this.#holders.unregister(holder);
    this.#holders.register(holder, name, holder);
    return name;
  }

  has(name: string): boolean {
    return this.#database.get("SELECT 1 FROM leases WHERE name = ?", name) !== undefined;
  }

  drop(name: string): void {
    this.#database.run("DELETE FROM leases WHERE name = ?", name);
  }

  /** For a log that now has a plan. */
  forget(name: string): void {
    if (this.#own.delete(name)) this.drop(name);
  }

  /** Ends leases one at a time, between turns of the event loop, and outside the caller's transaction. */
  endSoon(names: readonly string[]): void {
    const endEach = async (): Promise<void> => {
      for (const name of names) {
        await setImmediate();
        if (this.#own.has(name)) this.#endOrLeave(name);
      }
    };
    void endEach();
  }

  endOwn(): void {
    for (const name of this.#own) this.#endOrLeave(name);
    try {
      if (this.#takenOnPlans > 0) this.#database.run("DELETE FROM leases WHERE instr(name, ?)", this.#owner);
    } catch {
      // They are ended later, as abandoned ones.
    }
  }

  endAbandoned(): void {
    const sql = "SELECT name FROM leases WHERE takenAt < ?";
    for (const { name } of this.#database.all<{ name: string }>(sql, Date.now() - ABANDONED_MS)) this.#end(name);
    this.#bodies.sweep();
  }

  #endOrLeave(name: string): void {
    this.#own.delete(name);
    try {
      this.#end(name);
      this.#bodies.sweep();
    } catch {
      // Nobody waits for this, and a lease that a full or busy ledger keeps is ended later as an abandoned one.
    }
  }

  #end(name: string): void {
    this.#database.transaction(() => {
      if (this.#database.run("DELETE FROM leases WHERE name = ?", name).changes === 0) return;
      this.#steps.trim(name, 0);
      this.#bodies.release(name);
    });
  }
}
