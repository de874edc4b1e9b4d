// The floor is the least program with safeworld's shape: a host, a jailed second process, a Piscina worker, and a fresh
// context that has the names of Node's globals. It hashes what a run reads and stores what it writes, as a plan needs.
// It has no gate, audit trail, limits on output, modules or working globals, and it is not safe. It is plain CommonJS,
// because stripping types would add to its start.
const { spawn } = require("node:child_process");
const path = require("node:path");

const PROJECT = path.join(__dirname, "../..");

function jailed(root, threads) {
  const flags = ["--no-node-snapshot", "--no-warnings", "--permission", "--allow-addons", "--allow-worker"];
  flags.push("--max-semi-space-size=16", ...(process.version.startsWith("v24") ? [] : ["--allow-net"]));
  // isolated-vm looks for the last of these.
  const grants = [PROJECT, root, "/etc/alpine-release"].map((file) => `--allow-fs-read=${file}`);
  const node = [process.execPath, ...flags, ...grants, `${__dirname}/process.cjs`, threads];
  const visible = [path.join(process.execPath, "../.."), "/usr/lib", "/lib", "/lib64", PROJECT, root];
  const mounts = visible.flatMap((folder) => ["--ro-bind-try", folder, folder]);
  const jail = ["bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc", ...mounts];
  return process.platform === "linux" ? [...jail, ...node] : node;
}

/** Code is the body of an async function. Runs with the same owner share an isolate. */
function openFloor({ root, state }, threads = 2) {
  const [program, ...args] = jailed(root, threads);
  const child = spawn(program, args, { cwd: root, stdio: ["pipe", "pipe", "inherit", "pipe"] });
  const store = require("./store.cjs").openStore(state, child.stdio[3]);
  const waiting = new Map();
  let lastId = 0;
  let unread = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    unread += chunk;
    if (!chunk.includes("\n")) return;
    const lines = unread.split("\n");
    unread = lines.pop();
    for (const line of lines) {
      const [id, answer] = JSON.parse(line);
      waiting.get(id)(store.save(answer));
      waiting.delete(id);
    }
  });
  return {
    run: (code, owner) =>
      new Promise((resolve) => {
        waiting.set(++lastId, resolve);
        child.stdin.write(`${JSON.stringify({ id: lastId, code, owner })}\n`);
      }),
    [Symbol.dispose]: () => child.kill("SIGKILL"),
  };
}

module.exports = { openFloor };

if (require.main === module) {
  const [script, state] = process.argv.slice(2);
  const floor = openFloor({ root: process.cwd(), state }, 1);
  floor.run(require("node:fs").readFileSync(script, "utf8")).then(({ stdout }) => {
    process.stdout.write(stdout);
    floor[Symbol.dispose]();
  });
}
