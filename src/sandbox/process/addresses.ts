import fs from "node:fs";
import { SIZE_FILE } from "./setting.ts";

/** Half of x64's addresses, in pages of 4 KB. With larger pages there are as many more addresses, or more. */
const MOST_PAGES = 2 ** 34;

const fd = process.platform === "linux" ? fs.openSync(SIZE_FILE, "r") : undefined;
const text = Buffer.alloc(32);

/**
 * A resizable buffer or a WebAssembly memory reserves addresses without taking memory, so no limit counts it. Once they
 * run out, every run in the process fails to allocate, also after the one that reserved them has ended.
 */
export function isShortOfAddresses(): boolean {
  if (fd === undefined) return false;
  const length = fs.readSync(fd, text, 0, text.length, 0);
  return Number.parseInt(text.toString("latin1", 0, length), 10) > MOST_PAGES;
}
