import fs from "node:fs";
import path from "node:path";
import type { Gate } from "../gate/types.ts";
import { messageOf, SafeworldError } from "../protocol/errors.ts";
import { type AuditEntry, AuditTrail } from "./audit.ts";
import type { Bodies } from "./bodies.ts";
import { BodyFiles } from "./body-files.ts";
import { BodyStore } from "./body-store.ts";
import { CommitStore } from "./commits.ts";
import { Database, IN_MEMORY } from "./database.ts";
import { Leases } from "./leases.ts";
import { Memory } from "./memory.ts";
import { MemoryFiles } from "./memory-files.ts";
import { migrate } from "./migrate.ts";
import { PlanStore } from "./plans.ts";
import { Steps } from "./steps.ts";

export type { AuditEntry } from "./audit.ts";

/** One workspace's plans, commits, audit trail and agents' memory. Any number of processes may share it. */
export class Ledger {
  readonly folder: string;
  readonly database: Database;
  readonly bodies: Bodies;
  readonly steps: Steps;
  readonly leases: Leases;
  readonly trail: AuditTrail;
  readonly memory: Memory;
  readonly plans: PlanStore;
  readonly commits: CommitStore;

  constructor(folder: string) {
    const inMemory = folder === IN_MEMORY;
    if (!inMemory) makeFolder(folder);
    this.folder = folder;
    this.database = new Database(inMemory ? IN_MEMORY : path.join(folder, "ledger.db"));
    const bodies = new BodyStore(
      this.database,
      inMemory ? new MemoryFiles() : new BodyFiles(path.join(folder, "bodies")),
    );
    if (!inMemory) migrate(this.database, bodies);
    this.bodies = bodies;
    this.steps = new Steps(this.database, bodies);
    this.leases = new Leases(this.database, bodies, this.steps);
    this.trail = new AuditTrail(this.database);
    this.memory = new Memory(this.database);
    this.plans = new PlanStore(this.database, this.steps);
    this.commits = new CommitStore(this.database);
  }

  /** Adds to the audit trail, with the time, and the actor's authority and the action's risk under `gate`. */
  audit(entry: AuditEntry, gate: Gate): void {
    this.trail.record(entry, gate);
  }

  /** Makes several writes, such as a plan and the memory that goes with it, all or nothing. */
  transaction<T>(work: () => T): T {
    return this.database.transaction(work);
  }

  close(): void {
    this.trail.flushOrWarn();
    this.leases.endOwn();
    this.database.close();
  }
}

function makeFolder(folder: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new SafeworldError("LEDGER_ERROR", `Cannot make the state folder (${messageOf(error)}). Choose another.`);
  }
}
