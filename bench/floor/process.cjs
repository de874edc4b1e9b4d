const net = require("node:net");
const { Piscina } = require("piscina");

const threads = Number(process.argv[2]);
const QUEUE_OPTIONS = Symbol.for("Piscina.queueOptions");

// An owner keeps its thread. Other runs take turns, so that one thread makes a context while the other runs.
const pool = new Piscina({
  filename: `${__dirname}/worker.cjs`,
  minThreads: threads,
  maxThreads: threads,
  concurrentTasksPerWorker: 10_000,
  atomics: "disabled",
  recordTiming: false,
  loadBalancer: (task, workers) => workers[task[QUEUE_OPTIONS].place % workers.length],
});

const input = new net.Socket({ fd: 0, writable: false }).setEncoding("utf8");
const output = new net.Socket({ fd: 1, readable: false });
let unread = "";
input.on("close", () => process.kill(process.pid, "SIGKILL"));
input.on("data", (chunk) => {
  const lines = (unread + chunk).split("\n");
  unread = lines.pop();
  for (const line of lines) {
    const job = JSON.parse(line);
    pool.run({ ...job, [QUEUE_OPTIONS]: { place: job.owner ?? job.id } }).then((reply) => output.write(reply));
  }
});
