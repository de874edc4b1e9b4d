import { existsSync, readFileSync, writeFileSync } from "node:fs";

const LIST = "price-list.md";

/** @param {import("safeworld").Memory} memory */
function render(memory) {
  const prices = new Map(memory.facts().flatMap(([item, verb, price]) => (verb === "costs" ? [[item, price]] : [])));
  const rows = [...prices.keys()].sort().map((item) => {
    const price = Number(prices.get(item));
    if (!(price >= 0)) throw new Error(`The price of ${item} is '${prices.get(item)}', which is not an amount.`);
    return `| ${item.replaceAll("-", " ")} | ${price.toFixed(2)} |`;
  });
  return ["# Price list", "", "| Item | Price |", "|---|--:|", ...rows, ""].join("\n");
}

export function listIsOutOfDate(memory) {
  return !listIsCurrent(memory);
}

export function writeList(memory) {
  writeFileSync(LIST, render(memory));
  memory.learn("price-list", "is", "written");
}

// This reads the file back and finds it. It is on the agent's workbench: the disk has it only after a commit.
export function listIsCurrent(memory) {
  return existsSync(LIST) && readFileSync(LIST, "utf8") === render(memory);
}
