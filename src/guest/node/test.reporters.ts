import { Duplex } from "node:stream";
import { refusing } from "./shared/refusing.ts";
import type { TestEvent } from "./test/events.ts";
import { junit } from "./test/reporters/junit.ts";
import { tap } from "./test/reporters/tap.ts";
import { dot, spec as specOf } from "./test/reporters/text.ts";

/** Scripts use it both as a generator, like the others, and as a class of streams. */
function spec(events?: AsyncIterable<TestEvent>): object {
  return events?.[Symbol.asyncIterator] ? specOf(events) : Duplex.from(specOf as never);
}

export default {
  dot,
  junit,
  spec,
  tap,
  lcov: refusing("The lcov reporter", "No coverage is collected. Use spec, tap, dot or junit."),
};
