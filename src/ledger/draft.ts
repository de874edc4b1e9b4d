import { type Change, type Effect, isNoChange } from "../protocol/changes.ts";
import { type Look, lookKey } from "../protocol/looks.ts";
import { type Refusal, refusalKey } from "../protocol/refusals.ts";

export interface Proposal {
  /** Everyone who had a hand in it, the latest last. A commit asks the gate about each. */
  actors: string[];
  /** A person has answered its prompt already. */
  approved?: true;
}
export interface ProposedChange extends Change, Proposal {
  /** The first and last run that made it. A workbench numbers its runs from 0, which a missing number means. */
  runs?: [first: number, last: number];
  /** For a new file: a deleted one that it is much like. The two are reviewed as one move. */
  resembles?: string;
}
export type ProposedEffect = Effect & Proposal;

/** A file that was read, with the first run that read it. It is `alone` while no run that read it proposed anything else. */
export type Input = [path: string, digest: string, run?: number, alone?: true];

/** All that a plan holds, or one step towards it. */
export interface Contents {
  changes: ProposedChange[];
  effects: ProposedEffect[];
  reads: Input[];
  looks: Look[];
  refusals: Refusal[];
}

/** What one step replaced. Links point forward, so history lasts only while a snapshot needs it. */
interface History {
  replaced: [path: string, change: ProposedChange | undefined][];
  next?: History;
}

/** The sum of a series of steps. */
export class Draft {
  readonly changes = new Map<string, ProposedChange>();
  readonly effects: ProposedEffect[] = [];
  readonly reads = new Map<string, Input>();
  readonly looks = new Map<string, Look>();
  readonly refusals = new Map<string, Refusal>();
  /** The number of the next run. */
  runs = 0;
  /** How many changes have deleted a file, also if that was taken back. */
  deletions = 0;
  #history: History | undefined;

  constructor(steps: Iterable<Contents> = []) {
    for (const step of steps) this.apply(step);
  }

  get isEmpty(): boolean {
    return this.changes.size === 0 && this.effects.length === 0;
  }

  /** A step that was stored in format 1 has no `looks`. */
  apply({ changes, effects, reads, looks = [], refusals }: Contents): void {
    if (this.#history && changes.length > 0) {
      this.#history.next = { replaced: changes.map(({ path }) => [path, this.changes.get(path)]) };
      this.#history = this.#history.next;
    }
    for (const change of changes) {
      if (isNoChange(change)) this.changes.delete(change.path);
      else this.changes.set(change.path, change);
      if (change.before?.type === "file" && !change.after) this.deletions++;
      this.runs = Math.max(this.runs, (change.runs?.[1] ?? 0) + 1);
    }
    for (const effect of effects) this.effects.push(effect);
    for (const read of reads) {
      this.reads.set(read[0], read);
      this.runs = Math.max(this.runs, (read[2] ?? 0) + 1);
    }
    for (const look of looks) this.looks.set(lookKey(look), look);
    for (const refusal of refusals) this.refusals.set(refusalKey(refusal), refusal);
  }

  contents(): Contents {
    return {
      changes: [...this.changes.values()],
      effects: [...this.effects],
      reads: [...this.reads.values()],
      looks: [...this.looks.values()],
      refusals: [...this.refusals.values()],
    };
  }

  /** A way to get the changes and effects as they stand now. It costs nothing until it is called. */
  snapshot(): () => Pick<Contents, "changes" | "effects"> {
    this.#history ??= { replaced: [] };
    const taken = this.#history;
    const effectCount = this.effects.length;
    return () => {
      const then = new Map<string, ProposedChange | undefined>();
      for (let step = taken.next; step; step = step.next) {
        for (const [path, change] of step.replaced) if (!then.has(path)) then.set(path, change);
      }
      const changes = [...new Map([...this.changes, ...then]).values()].filter((change) => change !== undefined);
      return { changes, effects: this.effects.slice(0, effectCount) };
    };
  }
}
