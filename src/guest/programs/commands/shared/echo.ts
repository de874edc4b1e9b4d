import type { Bytes } from "../../system.ts";
import { readEscapes } from "./escapes.ts";

/** `escapes` says whether backslashes count without `-e`. In Debian's `sh` they always do, and only `-n` is an option. */
export function echoText(args: readonly Bytes[], escapes: boolean | "sh"): Bytes {
  let count = 0;
  if (escapes === "sh") count = Number(args[0] === "-n");
  else while (/^-[neE]+$/.test(args[count] ?? "")) count++;
  const letters = args.slice(0, count).join("");
  const text = args.slice(count).join(" ");
  const last = letters.replaceAll("n", "").at(-1);
  const { bytes, stops } = (last ? last === "e" : escapes)
    ? readEscapes(text, escapes === "sh" ? "argument" : "echo")
    : { bytes: text, stops: false };
  return stops || letters.includes("n") ? bytes : `${bytes}\n`;
}
