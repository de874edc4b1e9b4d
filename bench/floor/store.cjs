// The least ledger: small files and the list of reads go to SQLite, and a large file is written and flushed.
const { createHash, hash, randomUUID } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const { DatabaseSync } = require("node:sqlite");

const SCHEMA = `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS bodies (digest TEXT UNIQUE, bytes BLOB); CREATE TABLE IF NOT EXISTS plans (body TEXT)`;

/** `largeBytes` carries a large file as the guest writes it, for one run at a time. */
function openStore(folder, largeBytes) {
  fs.mkdirSync(folder, { recursive: true });
  const database = new DatabaseSync(`${folder}/floor.db`);
  database.exec(SCHEMA);
  const addBody = database.prepare("INSERT OR IGNORE INTO bodies VALUES (?, ?)");
  const addPlan = database.prepare("INSERT INTO plans VALUES (?)");

  let large;
  largeBytes.on("data", (chunk) => {
    large ??= { fd: fs.openSync(`${folder}/${randomUUID()}`, "wx"), hash: createHash("sha256"), size: 0 };
    large.hash.update(chunk);
    large.size += fs.writeSync(large.fd, chunk);
  });

  async function finishLarge(size) {
    while (large?.size !== size) await once(largeBytes, "data");
    const { fd, hash } = large;
    large = undefined;
    fs.fsyncSync(fd);
    fs.closeSync(fd);
    return hash.digest("base64url");
  }

  function storeBody(text) {
    const bytes = Buffer.from(text);
    const digest = hash("sha256", bytes, "base64url");
    addBody.run(digest, bytes);
    return digest;
  }

  async function save(answer) {
    const { written, largeSize, reads } = answer;
    if (largeSize === 0 && Object.keys(written).length === 0) return answer;
    const changes = largeSize > 0 ? [await finishLarge(largeSize)] : [];
    database.exec("BEGIN");
    for (const [path, text] of Object.entries(written)) changes.push([path, storeBody(text)]);
    addPlan.run(JSON.stringify({ changes, reads }));
    database.exec("COMMIT");
    return answer;
  }

  return { save };
}

module.exports = { openStore };
