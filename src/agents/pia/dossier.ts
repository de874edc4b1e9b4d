import type { Ledger } from "../../ledger/index.ts";
import type { Fact } from "../../protocol/agent-memory.ts";
import type { Lesson } from "./lessons.ts";
import type { Hold } from "./types.ts";

/** What was learned with one plan, since the plan before it. */
export interface Stake extends Lesson {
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
  /** Oldest first. The last is the waiting plan, and a person may still commit any of them. */
  stakes: Stake[];
  /** A stale plan that was rewound. A person can still commit it, by accepting its changed inputs. */
  withdrawn?: Stake;
}

interface Pages {
  beliefs: Beliefs;
  hold: Hold;
  /** Calls to a model. */
  spent: number;
  /** How many of a channel's events the agent has ticked for. */
  [key: `heard/${string}`]: number;
  /** What was learned with a committed plan, in case it is undone. */
  [key: `plan/${string}`]: Lesson;
  /** A model's valid answer, by the digest of the question. */
  [key: `answer/${string}`]: Fact[];
}

/** All that the ledger keeps on one agent. It is read afresh each time, because other processes write it too. */
export class Dossier {
  readonly ledger: Ledger;
  readonly actor: string;

  constructor(ledger: Ledger, actor: string) {
    this.ledger = ledger;
    this.actor = actor;
  }

  get<Page extends keyof Pages>(page: Page): Pages[Page] | undefined {
    return this.ledger.memory.get(this.#key(page)) as Pages[Page] | undefined;
  }

  put<Page extends keyof Pages>(page: Page, value: Pages[Page]): void {
    this.ledger.memory.put(this.#key(page), value);
  }

  delete(page: keyof Pages): void {
    this.ledger.memory.delete(this.#key(page));
  }

  #key(page: string): string {
    return JSON.stringify(["pia", this.actor, page]);
  }
}
