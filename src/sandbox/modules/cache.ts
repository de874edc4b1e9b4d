import type ivm from "isolated-vm";
import { LRUCache } from "lru-cache";
import { ownerOf } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import type { RunScope } from "../worker/scope.ts";
import { type Compilation, compile, compileScript, type Order, type Translation } from "./compile.ts";

/**
 * Compiled code is kept for each isolate, and what rebuilds it quickly is kept for each actor, or for everyone if the
 * host shares the file. An entry serves only source text equal to its own, which the run has just read through the
 * gate, so a hit saves nothing but time.
 */

/** Characters of source, in one worker. */
const TRANSLATED_SIZE = { own: 32 * MB, shared: 64 * MB };
/** The share of an isolate's memory that the source of earlier runs' scripts may hold. */
const COMPILED_SHARE = 1 / 16;
/** What an entry costs beyond its source. */
const ENTRY_SIZE = 1024;

const sizeOf = ({ source }: Translation): number => source.length + ENTRY_SIZE;

const translationsUpTo = (maxSize: number): LRUCache<string, Translation> =>
  new LRUCache({ maxSize, sizeCalculation: sizeOf, dispose: ({ cachedData }) => cachedData?.release() });

/** Apart, so that no guest's own code pushes out what all rely on. */
const TRANSLATIONS = { own: translationsUpTo(TRANSLATED_SIZE.own), shared: translationsUpTo(TRANSLATED_SIZE.shared) };
const compilations = new WeakMap<ivm.Isolate, LRUCache<string, Compilation>>();

function compilationsOf({ isolate, job }: RunScope): LRUCache<string, Compilation> {
  let cache = compilations.get(isolate);
  if (!cache) {
    cache = new LRUCache({
      maxSize: Math.ceil(job.limits.memoryMb * MB * COMPILED_SHARE),
      sizeCalculation: ({ translation }) => sizeOf(translation),
      dispose: ({ script }) => script.release(),
    });
    compilations.set(isolate, cache);
  }
  return cache;
}

/** V8's own cache costs time to make, so it is made only for code that a second isolate has asked for. */
function recompile(isolate: ivm.Isolate, path: string, translation: Translation): Compilation {
  const { cachedData } = translation;
  const script = compileScript(
    isolate,
    path,
    translation.script,
    cachedData ? { cachedData } : { produceCachedData: true },
  );
  translation.cachedData ??= (script as ivm.CachedDataResult).cachedData;
  return { translation, script };
}

/** Run the script before the next call, which may release it. Throws `InvalidSource`. */
export function compileCached(scope: RunScope, order: Order): Compilation {
  const { sharedAs, system, isMain, live, checksConditions, path } = order;
  const key = [sharedAs ?? ownerOf(scope.job), system, isMain, live, checksConditions, path].join("\0");
  const cache = compilationsOf(scope);
  const kept = cache.get(key);
  if (kept?.translation.source === order.source) return kept;

  const translations = sharedAs === undefined ? TRANSLATIONS.own : TRANSLATIONS.shared;
  const known = translations.get(key);
  const made = known?.source === order.source ? recompile(scope.isolate, path, known) : compile(scope.isolate, order);
  translations.set(key, made.translation);
  cache.set(key, made);
  // Compiled again once it has run, a script comes with the bytecode of every function that was called.
  if (sharedAs !== undefined && !made.translation.cachedData) {
    scope.onEnd(() => made.translation.cachedData ?? recompile(scope.isolate, path, made.translation).script.release());
  }
  if (!cache.has(key)) scope.onEnd(() => made.script.release());
  return made;
}
