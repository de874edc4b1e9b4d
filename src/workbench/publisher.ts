import type { Gate } from "../gate/types.ts";
import type { Contents, Draft } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { CARRIED, newId, type PlanRecord } from "../ledger/plans.ts";
import { PAGE } from "../protocol/job.ts";
import { MB } from "../protocol/limits.ts";
import { pace } from "../util/pace.ts";
import { UnsavedBodies } from "./unsaved-bodies.ts";

/** A log this long is started afresh, once it is also twice its first plan. The one before it is kept. */
const FULL_LOG = { plans: 256, bytes: 64 * MB };
/** With this many more steps between plans than there are changes, it is cheaper to write the whole. */
const MAX_UNSAVED_STEPS = 64;

interface Log {
  id: string;
  position: number;
  plans: number;
  size: number;
  firstSize: number;
  /** The digests of the parts that it holds. */
  held: Set<string>;
  /** The steps that it lacks. */
  unsaved: Contents[];
}

/** Writes one workbench's plans to the ledger, as positions in a log of steps, so that each costs only what is new. */
export class Publisher {
  readonly bodies: UnsavedBodies;
  readonly #ledger: Ledger;
  readonly #gate: Gate;
  readonly #heading: { workbench: string; title: string };
  /** None if no log leads to the workbench's state. */
  #log: Log | undefined;
  #logOfLastPlan: string | undefined;

  constructor(ledger: Ledger, gate: Gate, heading: { workbench: string; title: string }) {
    this.bodies = new UnsavedBodies(ledger);
    this.#ledger = ledger;
    this.#gate = gate;
    this.#heading = heading;
  }

  note(step: Contents, draft: Draft): void {
    const unsaved = this.#log?.unsaved;
    if (unsaved && unsaved.push(...pagesOf(step)) > MAX_UNSAVED_STEPS + draft.changes.size) this.startOver();
  }

  /** Takes over from the publisher of an earlier process, so that its plans are forgotten in their turn. */
  follow({ log }: PlanRecord): void {
    this.#logOfLastPlan = log;
  }

  /** Its plans are another workbench's from here on, and leave the earlier ones alone. */
  branch(workbench: string): void {
    this.#heading.workbench = workbench;
    this.#logOfLastPlan = undefined;
    this.startOver();
  }

  startOver(): void {
    if (this.#log?.plans === 0) this.#ledger.leases.endSoon([this.#log.id]);
    this.#log = undefined;
  }

  /** The workbench may change, publish or start over between any two pages. */
  async saveAhead(currentDraft: () => Draft): Promise<void> {
    await this.bodies.storeIfMany();
    const hasPage = (): boolean => !currentDraft().isEmpty && this.#unsavedEntries(currentDraft()) > PAGE.entries;
    if (hasPage()) await pace();
    while (hasPage()) {
      this.#write(currentDraft(), (log) => {
        if (log.position === 0) this.#ledger.leases.take(log.id);
        this.#saveNext(log);
      });
      await pace();
    }
  }

  /** Stores `draft` as the workbench's newest plan, and gives its id. One that `isCarried` has a log to itself. */
  publish(draft: Draft, decided: number, actor: string, isCarried: boolean): string {
    const { plans, leases } = this.#ledger;
    const { workbench } = this.#heading;
    const { id, log } = this.#write(draft, (log) => {
      if (isCarried && log.position === 0) log.id = CARRIED + log.id;
      plans.supersede(workbench);
      while (log.unsaved.length > 0) this.#saveNext(log);
      leases.forget(log.id);
      if (this.#logOfLastPlan && this.#logOfLastPlan !== log.id) plans.forgetOld(workbench, this.#logOfLastPlan);
      const place = { log: log.id, position: log.position };
      const policy = plans.savePolicy(this.#gate);
      return { id: plans.insert({ ...this.#heading, actor, ...place, policy, decided, status: "pending" }), log };
    });
    this.#logOfLastPlan = log.id;
    if (log.plans++ === 0) log.firstSize = log.size;
    const isFull = (log.plans >= FULL_LOG.plans || log.size > FULL_LOG.bytes) && log.size >= 2 * log.firstSize;
    if (isFull || isCarried) this.startOver();
    if (!this.bodies.isEmpty) this.#releaseOnceSaved(log);
    return id;
  }

  /** The caller's own transaction may yet fail, and the bodies are then needed again. */
  #releaseOnceSaved({ id, position }: Log): void {
    const saved = new UnsavedBodies(this.#ledger);
    saved.take(this.bodies);
    queueMicrotask(() => {
      if (!this.#ledger.database.isOpen || this.#ledger.steps.has(id, position)) saved.release();
      else this.bodies.take(saved);
    });
  }

  /** Works on a log that leads to `draft`, in a transaction. */
  #write<Result>(draft: Draft, work: (log: Log) => Result): Result {
    try {
      return this.#ledger.transaction(() => {
        if (this.#log && !this.#ledger.steps.has(this.#log.id, this.#log.position)) this.startOver();
        const start = { position: 0, plans: 0, size: 0, firstSize: 0 };
        this.#log ??= { id: newId(), ...start, held: new Set(), unsaved: pagesOf(draft.contents()) };
        return work(this.#log);
      });
    } catch (error) {
      this.startOver();
      throw error;
    }
  }

  #saveNext(log: Log): void {
    const step = log.unsaved.shift() as Contents;
    const { position, size } = this.#ledger.steps.append(log.id, step, log.held, (digest) =>
      this.bodies.inMemory(digest),
    );
    log.position = position;
    log.size += size;
  }

  #unsavedEntries({ changes, reads, looks }: Draft): number {
    const sizes = this.#log?.unsaved.map((step) =>
      entriesIn(step.changes.length, step.reads.length + step.looks.length),
    );
    return sizes?.reduce((sum, size) => sum + size, 0) ?? entriesIn(changes.size, reads.size + looks.size);
  }
}

function entriesIn(changes: number, inputs: number): number {
  return changes * PAGE.entriesPerChange + inputs;
}

/** A step as several that are each quick to write and to read. */
function pagesOf(step: Contents): Contents[] {
  const count = Math.ceil(entriesIn(step.changes.length, step.reads.length + step.looks.length) / PAGE.entries);
  if (count <= 1) return [step];
  return Array.from({ length: count }, (_, page) => {
    const share = <Item>(items: Item[]): Item[] =>
      items.slice(Math.floor((items.length * page) / count), Math.floor((items.length * (page + 1)) / count));
    const { changes, effects, reads, looks, refusals } = step;
    return {
      changes: share(changes),
      effects: share(effects),
      reads: share(reads),
      looks: share(looks),
      refusals: share(refusals),
    };
  });
}
