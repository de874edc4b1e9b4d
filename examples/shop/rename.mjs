// An ordinary Node script: it knows nothing of safeworld.
import fs from "node:fs";

for (const file of fs.globSync("src/**/*.js").sort()) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("getUser", "findUser"));
  console.log(`Renamed getUser in ${file}`);
}
fs.renameSync("readme.txt", "README.md");
fs.rmSync("notes", { recursive: true });
