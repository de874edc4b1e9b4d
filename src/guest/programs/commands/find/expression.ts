import { type Bytes, Failure, quoteValue, refuse } from "../../system.ts";
import { readAction } from "./actions.ts";
import type { Predicate, Search } from "./search.ts";
import { readTest } from "./tests.ts";

const IGNORED = /^-(xdev|mount|noleaf|nowarn|warn|(no)?ignore_readdir_race)$/;

/** Runs `right` unless `left` gives `stopsAt`. It stays synchronous for as long as both do. */
function chain(left: Predicate, right: Predicate, search: Search, stopsAt?: boolean): Predicate {
  return (entry) => {
    const next = (result: boolean) => (result === stopsAt || search.hasQuit ? result : right(entry));
    const first = left(entry);
    return typeof first === "boolean" ? next(first) : first.then(next);
  };
}

export function parseExpression(search: Search): Predicate {
  const { words } = search;
  const used = new Set<Bytes>();
  let hasAction = false;
  let previous = "";

  function accept(...spellings: Bytes[]): boolean {
    if (!spellings.includes(words[0] ?? "")) return false;
    previous = search.take();
    return true;
  }

  function list(): Predicate {
    let all = alternatives();
    while (accept(",")) all = chain(all, alternatives(), search);
    return all;
  }

  function alternatives(): Predicate {
    let any = conjunction();
    while (accept("-o", "-or")) any = chain(any, conjunction(), search, true);
    return any;
  }

  function conjunction(): Predicate {
    let all = operand();
    while (accept("-a", "-and") || !/^(-o|-or|,|\))$/.test(words[0] ?? ")")) all = chain(all, operand(), search, false);
    return all;
  }

  function operand(): Predicate {
    if (accept("!", "-not")) {
      const inner = operand();
      return (entry) => {
        const result = inner(entry);
        return typeof result === "boolean" ? !result : result.then((value) => !value);
      };
    }
    if (accept("(")) {
      const inner = list();
      if (accept(")")) return inner;
      throw new Failure("invalid expression; I was expecting to find a ')' somewhere but did not see one.");
    }
    const name = words.shift();
    if (name === undefined || name === ")") throw new Failure(`expected an expression after '${previous}'`);
    if (/^(-o|-or|-a|-and|,)$/.test(name)) {
      throw new Failure(`invalid expression; you have used a binary operator '${name}' with nothing before it.`);
    }
    if (!name.startsWith("-")) {
      search.process.warn(`paths must precede expression: \`${name}'`);
      if (!search.process.files.find(name)) throw new Failure("quote the pattern, or put the path first");
      throw new Failure(`possible unquoted pattern after predicate \`${previous}'?`);
    }
    previous = name;
    used.add(name);
    if (readOption(search, name)) return () => true;
    const action = readAction(search, name);
    hasAction ||= action !== undefined && name !== "-prune" && name !== "-quit";
    return action ?? readTest(search, name) ?? refuse(`find: ${name}`);
  }

  const expression = words.length > 0 ? list() : () => true;
  if (words.length > 0) throw new Failure("you have too many ')'");
  if (used.has("-delete") && used.has("-prune") && !used.has("-depth")) {
    throw new Failure(
      "The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  If you want to carry on anyway, just explicitly use the -depth option.",
    );
  }
  return hasAction ? expression : chain(expression, readAction(search, "-print") as Predicate, search, false);
}

function readOption(search: Search, name: Bytes): boolean {
  if (name === "-maxdepth" || name === "-mindepth") {
    const depth = search.take(name);
    if (!/^\d+$/.test(depth)) {
      throw new Failure(`Expected a positive decimal integer argument to ${name}, but got ${quoteValue(depth)}`);
    }
    search[name === "-maxdepth" ? "maxDepth" : "minDepth"] = Number(depth);
  } else if (name === "-depth" || name === "-d") search.contentsFirst = true;
  else if (name === "-follow") search.followsTo = Infinity;
  else if (name === "-daystart") search.countsFromDayStart = true;
  else if (name === "-regextype") search.regexType = search.take(name);
  else return IGNORED.test(name);
  return true;
}
