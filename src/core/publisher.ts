import type { Gate } from "../gate/types.ts";
import type { Ledger } from "../ledger/index.ts";
import { newId, type PlanRecord } from "../ledger/plans.ts";
import type { Contents, Draft } from "../plan/draft.ts";
import { MB } from "../protocol/limits.ts";

/** A log this long is started afresh, once it is also twice its first step. The one before it is kept. */
const FULL_LOG = { plans: 256, bytes: 64 * MB };
/** Past this many steps between plans, it is cheaper to write the whole than to hold on to them. */
const MAX_UNSAVED_STEPS = 64;

interface Log {
  id: string;
  position: number;
  plans: number;
  size: number;
  firstSize: number;
}

/** Writes one workbench's plans to the ledger, as positions in a log of steps, so that each costs only what is new. */
export class Publisher {
  readonly #ledger: Ledger;
  readonly #gate: Gate;
  readonly #heading: { workbench: string; title: string };
  #log: Log | undefined;
  /** The steps that the log lacks, or nothing if it no longer leads to the workbench's state. */
  #unsaved: Contents[] | undefined;

  constructor(ledger: Ledger, gate: Gate, heading: { workbench: string; title: string }) {
    this.#ledger = ledger;
    this.#gate = gate;
    this.#heading = heading;
  }

  note(step: Contents): void {
    if (this.#unsaved && this.#unsaved.push(step) > MAX_UNSAVED_STEPS) this.startOver();
  }

  /** Takes over from the publisher of an earlier process, so that its plans are forgotten in their turn. */
  follow({ log, position }: PlanRecord): void {
    this.#log = { id: log, position, plans: 0, size: 0, firstSize: 0 };
  }

  startOver(): void {
    this.#unsaved = undefined;
  }

  /** Stores `draft` as the workbench's newest plan, and gives its id. */
  publish(draft: Draft, decided: number, actor: string): string {
    const { plans } = this.#ledger;
    const { workbench } = this.#heading;
    const { id, log } = this.#ledger.transaction(() => {
      const previous = this.#log;
      plans.supersede(workbench);
      const log = this.#extendLog() ?? this.#startLog(draft);
      if (previous && previous.id !== log.id) plans.forgetOld(workbench, previous.id);
      const policy = plans.savePolicy(this.#gate);
      const id = plans.insert({
        ...this.#heading,
        actor,
        log: log.id,
        position: log.position,
        policy,
        decided,
        status: "pending",
      });
      return { id, log };
    });
    this.#log = log;
    this.#unsaved = [];
    return id;
  }

  #extendLog(): Log | undefined {
    if (!this.#log || !this.#unsaved) return undefined;
    const log = { ...this.#log, plans: this.#log.plans + 1 };
    const isFull = (log.plans > FULL_LOG.plans || log.size > FULL_LOG.bytes) && log.size >= 2 * log.firstSize;
    if (isFull || !this.#ledger.plans.hasStep(log.id, log.position)) return undefined;
    for (const step of this.#unsaved) {
      const { position, size } = this.#ledger.plans.append(log.id, step);
      log.position = position;
      log.size += size;
    }
    return log;
  }

  #startLog(draft: Draft): Log {
    const id = newId();
    const { position, size } = this.#ledger.plans.append(id, draft.contents());
    return { id, position, plans: 1, size, firstSize: size };
  }
}
