import { RECENT_ACTORS, REGULAR } from "./setting.ts";

/** How many actors are remembered, so that one that comes back is known. */
const MAX_VISITORS = 10_000;

/**
 * A worker keeps only the isolates of its latest few actors, so many actors that take turns would each get a new one
 * every time. An actor that comes back after such a gap becomes a regular, while there is room: one thread, its home,
 * keeps its isolate. A regular is dropped only when it stops running: to evict the least recent would miss every time
 * once more actors take turns than there is room for.
 */
export class Regulars<Thread> {
  readonly #maxHomes: number;
  /** Each of these three has the least recent first. */
  readonly #recent = new Set<string>();
  readonly #visitors = new Set<string>();
  readonly #homes = new Map<string, { thread: Thread; until: number }>();

  constructor(memoryMb: number) {
    this.#maxHomes = Math.floor(memoryMb / REGULAR.isolateMb);
  }

  /** The only thread that is likely to have the actor's isolate, if there is just one. */
  homeOf(actor: string): Thread | undefined {
    return this.#recent.has(actor) ? undefined : this.#homes.get(actor)?.thread;
  }

  /** Notes a run, and says whether its thread is the actor's home. */
  visit(actor: string, thread: Thread, now: number): boolean {
    for (const [oldest, { until }] of this.#homes) {
      if (until > now) break;
      this.#homes.delete(oldest);
    }
    const isBack = !touch(this.#recent, actor, RECENT_ACTORS) && touch(this.#visitors, actor, MAX_VISITORS);
    const home = this.#homes.get(actor)?.thread ?? (isBack && this.#homes.size < this.#maxHomes ? thread : undefined);
    if (home !== thread) return false;
    this.#homes.delete(actor);
    this.#homes.set(actor, { thread, until: now + REGULAR.awayMs });
    return true;
  }

  /** Frees the places of one runtime's actors, or else of all. */
  forget(runtime = ""): void {
    for (const actor of this.#homes.keys()) if (actor.startsWith(runtime)) this.#homes.delete(actor);
  }
}

/** Makes `actor` the most recent of at most `max`. Says whether it was among them. */
function touch(actors: Set<string>, actor: string, max: number): boolean {
  const wasThere = actors.delete(actor);
  actors.add(actor);
  if (actors.size > max) actors.delete(actors.values().next().value as string);
  return wasThere;
}
