import fs from "node:fs";

/** Bundling copies other people's code into dist/, so their licences go with it. */
export function writeNotices(bundledFiles) {
  const folders = new Set(
    bundledFiles.flatMap((file) => /^(?!\(disabled\)).*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const texts = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`## ${name} ${version} (${license})`, ...texts.map((file) => fs.readFileSync(`${folder}/${file}`, "utf8"))];
  });
  fs.writeFileSync("dist/THIRD-PARTY-NOTICES.md", `${["# Bundled packages", ...notices.flat()].join("\n\n")}\n`);
}
