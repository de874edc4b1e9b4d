import { load } from "../../kernel.ts";

/** Gives back a value that is about to be tested or compared. It throws if that is known only after the commit. */
export function known<Value>(value: Value): Value {
  return typeof value === "function" ? (load("kernel/later").ºknown(value) as Value) : value;
}
