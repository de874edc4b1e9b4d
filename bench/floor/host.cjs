// The floor is the least program with safeworld's shape: a host, a second process, a Piscina worker and a fresh context.
// It hashes each file that it reads, since a plan must know its inputs.
// It has no gate, ledger, limits on output, modules or Node globals, and it is not safe. It is plain CommonJS, because
// stripping types would add to its start.
const { spawn } = require("node:child_process");

/** Code is the body of an async function. Runs with the same owner share an isolate. */
function openFloor(root, threads = 2) {
  const args = ["--no-node-snapshot", `${__dirname}/process.cjs`, threads];
  const child = spawn(process.execPath, args, { cwd: root, stdio: ["pipe", "pipe", "inherit"] });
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
      waiting.get(id)(answer);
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
  const floor = openFloor(".", 1);
  floor.run(require("node:fs").readFileSync(process.argv[2], "utf8")).then(({ stdout }) => {
    process.stdout.write(stdout);
    floor[Symbol.dispose]();
  });
}
