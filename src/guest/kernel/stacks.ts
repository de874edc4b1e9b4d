import { withoutOurFrames } from "../../util/stack.ts";
import { hideStandIns } from "./call-sites.ts";

function describe(site: NodeJS.CallSite): string {
  const text = `${site}`;
  return text.startsWith("new Promise (safeworld:") ? "    at new Promise (<anonymous>)" : `    at ${text}`;
}

/** Leaves our own frames out of each stack. `mapFrames` gives the others their positions in the source. */
export function formatStacks(mapFrames: (frames: string) => string): void {
  Error.prepareStackTrace = (error, sites) => {
    const frames = withoutOurFrames(sites.map(describe)).join("\n");
    const heading = Error.prototype.toString.call(error);
    return frames === "" ? heading : `${heading}\n${mapFrames(frames)}`;
  };
  hideStandIns();
}
