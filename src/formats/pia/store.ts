import type { AgentLedger } from "../../run/agent-ledger.ts";
import type { Fact } from "../../util/facts.ts";
import type { Delta } from "./deltas.ts";
import type { Hold } from "./types.ts";

/** What was learned with one plan, since the plan before it. */
interface PlanDelta extends Delta {
  plan: string;
}

/** An agent's memory, and how much of it rests on plans. */
export interface Beliefs {
  /** Rises with each write, so that a tick can tell that another process got there first. */
  revision: number;
  facts: Fact[];
  /** The file's own `memory`, as it was last seen. */
  seeds: Fact[];
  /** The agent's workbench, the last plan that it published, and the last decision on it that `facts` reflects. */
  bench?: { id: string; plan: string; decided: number };
  /** What was learned with each uncommitted plan, oldest first. The last is waiting, but any may be committed. */
  stakes: PlanDelta[];
  /** A stale plan that was rewound. A person can still commit it, by accepting its changed inputs. */
  withdrawn?: PlanDelta;
}

interface Entries {
  beliefs: Beliefs;
  hold: Hold;
  /** Calls to a model. */
  spent: number;
  /** How many of a channel's events the agent has ticked for. */
  [key: `heard/${string}`]: number;
  /** What was learned with a committed plan, in case it is undone. */
  [key: `plan/${string}`]: Delta;
  /** A model's valid answer, by the digest of the question. */
  [key: `answer/${string}`]: Fact[];
}

/** All that the ledger keeps on one agent. It is read afresh each time, because other processes write it too. */
export class AgentStore {
  readonly ledger: AgentLedger;
  readonly actor: string;

  constructor(ledger: AgentLedger, actor: string) {
    this.ledger = ledger;
    this.actor = actor;
  }

  get<Key extends keyof Entries>(key: Key): Entries[Key] | undefined {
    return this.ledger.memory.get(this.#key(key)) as Entries[Key] | undefined;
  }

  put<Key extends keyof Entries>(key: Key, value: Entries[Key]): void {
    this.ledger.memory.put(this.#key(key), value);
  }

  delete(key: keyof Entries): void {
    this.ledger.memory.delete(this.#key(key));
  }

  #key(key: string): string {
    return JSON.stringify(["pia", this.actor, key]);
  }
}
