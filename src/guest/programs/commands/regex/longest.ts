import { type Node, RegexError, someNode } from "./tree.ts";

/** A state of the automaton. */
type State =
  | { op: "character"; test: RegExp; ascii: Int8Array; next: State }
  | { op: "assertion"; test: RegExp; next: State }
  | { op: "fork"; id: number; next: State; other: State }
  | { op: "save" | "reference"; slot: number; next: State }
  | { op: "accept" };

const MAX_STATES = 200_000;

/**
 * Finds the longest match at a position, as POSIX asks, by following every path. It passes each fork once for each
 * position, so the time is linear. Of the paths to the furthest end, the first gives the groups.
 */
export class Longest {
  readonly #start: State;
  readonly #flags: string;
  readonly #slots: number;
  readonly #hasReferences: boolean;
  readonly #tests = new Map<string, { test: RegExp; ascii: Int8Array }>();
  #states = 0;
  #forks = 0;
  /** A bit for each fork at each position after `#origin`. */
  #passed = new Uint8Array(256);
  #used = 0;
  #origin = 0;
  /** With back references, what follows a fork also depends on the groups. */
  readonly #passedWithGroups = new Set<string>();

  constructor(tree: Node, groups: number, flags: string) {
    this.#flags = flags;
    this.#slots = 2 * groups + 2;
    this.#hasReferences = someNode(tree, ({ kind }) => kind === "reference");
    this.#start = this.#link({ kind: "group", index: 0, body: tree }, { op: "accept" });
  }

  #link(node: Node, next: State): State {
    if (++this.#states > MAX_STATES) throw new RegexError("Regular expression too big");
    switch (node.kind) {
      case "character":
      case "assertion": {
        const { source } = node;
        const test = this.#tests.get(source) ?? { test: RegExp(source, `${this.#flags}y`), ascii: new Int8Array(128) };
        this.#tests.set(source, test);
        return { op: node.kind, ...test, next };
      }
      case "sequence":
        return node.items.reduceRight((after, item) => this.#link(item, after), next);
      case "choice":
        return node.items.map((item) => this.#link(item, next)).reduceRight((other, one) => this.#fork(one, other));
      case "group": {
        const slot = 2 * node.index;
        return { op: "save", slot, next: this.#link(node.body, { op: "save", slot: slot + 1, next }) };
      }
      case "reference":
        return { op: "reference", slot: 2 * node.index, next };
      case "repeat": {
        let state = next;
        if (node.max === Infinity) {
          const loop = this.#fork(next, next);
          loop.next = this.#link(node.body, loop);
          state = loop;
        } else for (let n = node.min; n < node.max; n++) state = this.#fork(this.#link(node.body, state), next);
        for (let n = 0; n < node.min; n++) state = this.#link(node.body, state);
        return state;
      }
    }
  }

  #fork(next: State, other: State): State & { op: "fork" } {
    return { op: "fork", id: this.#forks++, next, other };
  }

  /** Begins a search. What failed from one start fails from the next too, so `at` keeps its marks until then. */
  reset(origin: number): void {
    this.#passed.fill(0, 0, this.#used);
    this.#used = 0;
    this.#origin = origin;
  }

  #isNew(fork: number, position: number, slots: number[]): boolean {
    if (this.#hasReferences) {
      const { size } = this.#passedWithGroups;
      return this.#passedWithGroups.add(`${fork} ${position} ${slots}`).size > size;
    }
    const bit = (position - this.#origin) * this.#forks + fork;
    const index = Math.floor(bit / 8);
    if (index >= this.#passed.length) {
      const larger = new Uint8Array(2 * index);
      larger.set(this.#passed);
      this.#passed = larger;
    }
    const marks = this.#passed[index] as number;
    this.#passed[index] = marks | (1 << (bit & 7));
    if (index >= this.#used) this.#used = index + 1;
    return marks !== this.#passed[index];
  }

  /** Where the match and each group start and end, in pairs. */
  at(text: string, start: number): number[] | undefined {
    if (this.#hasReferences) this.#passedWithGroups.clear();
    let best: number[] | undefined;
    let slots: number[] = new Array(this.#slots).fill(-1);
    let position = start;
    let state = this.#start;
    const untried: (State | number | number[])[] = [];
    for (;;) {
      if (state.op === "accept") {
        if (!best || position > (best[1] as number)) best = slots;
        if (position === text.length) return best;
        position = -1;
      } else {
        if (state.op === "save") slots = slots.with(state.slot, position);
        else if (state.op !== "fork") position = this.#advance(state, text, position, slots);
        else if (this.#isNew(state.id, position, slots)) untried.push(state.other, position, slots);
        else position = -1;
        state = state.next;
      }
      if (position >= 0) continue;
      if (untried.length === 0) return best;
      slots = untried.pop() as number[];
      position = untried.pop() as number;
      state = untried.pop() as State;
    }
  }

  /** The position after what a state matches, or -1. */
  #advance(state: State, text: string, position: number, slots: number[]): number {
    if (state.op === "character") {
      const code = text.charCodeAt(position);
      if (code < 128) {
        state.ascii[code] ||= after(state.test, text, position) < 0 ? -1 : 1;
        return state.ascii[code] === 1 ? position + 1 : -1;
      }
    }
    if ("test" in state) return after(state.test, text, position);
    const [from = -1, to = -1] = "slot" in state ? slots.slice(state.slot) : [];
    const [wanted, found] = [text.slice(from, to), text.slice(position, position + to - from)];
    const same = this.#flags.includes("i") ? wanted.toLowerCase() === found.toLowerCase() : wanted === found;
    return to >= 0 && same ? position + found.length : -1;
  }
}

function after(sticky: RegExp, text: string, position: number): number {
  sticky.lastIndex = position;
  return sticky.test(text) ? sticky.lastIndex : -1;
}
