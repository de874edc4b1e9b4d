import fs from "node:fs";

const LOGS = "logs";
const ARCHIVE = "logs/archive";
const DATED = /^\[?(\d{4}-\d\d)-\d\d/;
// One byte is one character, so text in any encoding is moved unharmed.
const BYTES = "latin1";

function logNames(folder) {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile() && entry.name.endsWith(".log")).map((entry) => entry.name);
}

/** A line with no date, such as part of a stack trace, goes where the entry above it goes. */
function split(name) {
  const thisMonth = new Date().toISOString().slice(0, 7);
  const old = new Map();
  let current = "";
  let month = thisMonth;
  for (const line of fs.readFileSync(`${LOGS}/${name}`, BYTES).match(/[^\n]*\n|[^\n]+/g) ?? []) {
    month = DATED.exec(line)?.[1] ?? month;
    if (month >= thisMonth) current += line;
    else old.set(month, (old.get(month) ?? "") + (line.endsWith("\n") ? line : `${line}\n`));
  }
  return { old, current };
}

export function hasOldEntries() {
  return logNames(LOGS).some((name) => split(name).old.size > 0);
}

export function hasNoOldEntries() {
  return !hasOldEntries();
}

/** @param {import("safeworld").Memory} memory */
export function archiveOldEntries(memory) {
  fs.mkdirSync(ARCHIVE, { recursive: true });
  for (const name of logNames(LOGS)) {
    const { old, current } = split(name);
    for (const [month, text] of old) fs.appendFileSync(`${ARCHIVE}/${month}-${name}`, text, BYTES);
    if (old.size > 0) fs.writeFileSync(`${LOGS}/${name}`, current, BYTES);
  }
  memory.learn("archive", "needs", "index");
}

export function writeIndex(memory) {
  const lines = logNames(ARCHIVE).map((name) => `- ${name}: ${fs.statSync(`${ARCHIVE}/${name}`).size} bytes`);
  fs.writeFileSync(`${ARCHIVE}/README.md`, ["# Archived logs", "", ...lines.sort(), ""].join("\n"));
  memory.forget("archive", "needs", "index");
}
