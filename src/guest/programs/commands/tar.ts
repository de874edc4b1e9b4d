import { DIRECTORY, GUEST_OWNER, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  escapeUnprintable,
  Failure,
  isSameFile,
  joinPath,
  type Process,
  patternMatcher,
  refuse,
  statStream,
  systemError,
} from "../system.ts";
import { compress, decompress, isGzip } from "./shared/gzip-format.ts";
import { USER } from "./shared/machine.ts";
import { describeMode } from "./shared/modes.ts";
import { readOperand } from "./shared/operands.ts";
import { withoutEndSlashes } from "./shared/walk.ts";
import { formatLocal } from "./shared/zones.ts";
import { extract } from "./tar/extract.ts";
import { FATAL, type Member, pack, unpack } from "./tar/format.ts";
import { readSettings, type Settings, under, withParents } from "./tar/settings.ts";

const OTHER_COMPRESSION = /^(BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd)/;

export async function tar(process: Process): Promise<void> {
  const settings = await readSettings(process);
  const { options, names, folder } = settings;
  for (const each of new Set([...names.map((name) => name.folder), folder]))
    await opening(process, each.replace(/^\.\//, ""), () => process.files.list(each));
  await (options.create || options.append ? write : read)(process, settings);
  if (process.status !== 0) process.warn("Exiting with failure status due to previous errors");
}

async function opening<Result>(process: Process, path: Bytes, open: () => Result): Promise<Result> {
  try {
    return await open();
  } catch (thrown) {
    process.warn(`${path}: Cannot open: ${systemError(thrown).message}`);
    throw new Failure("Error is not recoverable: exiting now", FATAL);
  }
}

async function load(process: Process, path: Bytes): Promise<Member[]> {
  const bytes = await opening(process, path, () => readOperand(process, path));
  if (OTHER_COMPRESSION.test(bytes)) refuse("tar: an archive packed with bzip2, xz or zstd");
  return [...unpack(isGzip(bytes) ? decompress(bytes) : bytes)];
}

/** Gives a member's line in a listing. The column of sizes only ever grows. */
function lister({ env }: Process, { options, verbosity }: Settings): (member: Member) => Bytes {
  const detail = verbosity + Number(!!options.list);
  const shown = (name: Bytes): Bytes => escapeUnprintable(name.replaceAll("\\", "\\\\"));
  let width = 19;
  return ({ name, kind, mode, mtime, ids, owners, link, content }) => {
    if (detail < 2) return detail ? `${shown(name)}\n` : "";
    const owner = ids.map((id, at) => (!options.numeric && owners[at]) || id).join("/");
    width = Math.max(width, `${owner} ${content.length}`.length);
    const date = formatLocal("%F %R", mtime * 1000, env.get("TZ"));
    const target = kind === "l" ? ` -> ${shown(link)}` : kind === "h" ? ` link to ${shown(link)}` : "";
    return `${kind}${describeMode({ type: 0, mode }).slice(1)} ${owner}${`${content.length}`.padStart(width - owner.length)} ${date} ${shown(name)}${target}\n`;
  };
}

async function write(process: Process, settings: Settings): Promise<void> {
  const { files } = process;
  const { options, names } = settings;
  const { file = "-" } = options;
  if (names.length === 0 && !options.namesFrom)
    throw new Failure("Cowardly refusing to create an empty archive", FATAL);
  if (options.auto && /\.(t?bz2?|t?xz|t?zst|lz\w*|Z)$/.test(file)) refuse("tar: any compression but gzip");
  const old = options.append && files.find(file)?.size ? await files.read(file) : undefined;
  if (options.append && (options.gzip || isGzip(old ?? "")))
    throw new Failure("Cannot update compressed archives", FATAL);
  const members = old ? [...unpack(old)] : [];
  using output = file === "-" ? process.stdout.share() : await opening(process, file, () => files.open(file, "write"));
  const archive = statStream(output);
  const describe = lister(process, settings);
  const prefixes = new Set([""]);

  async function add(given: Bytes, path: Bytes): Promise<void> {
    if (settings.isExcluded(given)) return;
    const prefix = /^(?:(?:.*\/)?\.\.(?:\/|$))?\/*/s.exec(given)?.[0] ?? "";
    if (!prefixes.has(prefix)) process.warn(`Removing leading \`${prefix}' from member names`);
    prefixes.add(prefix);
    let step = "stat";
    try {
      const stat = files.stat(path, !!options.follow);
      if (isSameFile(stat, archive)) return process.warn(`${given}: file is the archive; not dumped`);
      step = "open";
      const kind = stat.type === DIRECTORY ? "d" : stat.type === SYMLINK ? "l" : "-";
      const slash = kind === "d" ? "/" : "";
      const member: Member = {
        name: (given.slice(prefix.length) || ".") + slash,
        kind,
        mode: stat.mode,
        mtime: Math.floor(stat.mtimeMs / 1000),
        ids: [GUEST_OWNER, GUEST_OWNER],
        owners: [USER, USER],
        link: kind === "l" ? files.readlink(path) : "",
        content: kind === "-" ? await files.read(path) : "",
      };
      members.push(member);
      await (file === "-" ? process.stderr : process.stdout).write(describe({ ...member, name: given + slash }));
      for (const { name } of slash && !options.flat ? files.list(path) : [])
        await add(joinPath(given, name), joinPath(path, name));
      if (options.removes && process.status === 0) files[slash ? "rmdir" : "unlink"](path);
    } catch (thrown) {
      process.fail(`${given}: Cannot ${step}: ${systemError(thrown).message}`, FATAL);
    }
  }

  for (const { name, folder } of names) await add(withoutEndSlashes(name), under(folder, name));
  await output.write(options.gzip || (options.auto && /\.t?gz$/.test(file)) ? compress(pack(members)) : pack(members));
}

async function read(process: Process, settings: Settings): Promise<void> {
  const { options } = settings;
  const describe = lister(process, settings);
  const wanted = settings.names.map(({ name, folder }) => {
    const plain = withoutEndSlashes(name);
    return {
      name,
      folder,
      isFound: false,
      matches: options.wildcards ? patternMatcher(plain) : (path: Bytes) => path === plain,
    };
  });
  const chosen: [Member, Bytes][] = [];
  for (const member of await load(process, options.file ?? "-")) {
    const paths = options.flat ? [withoutEndSlashes(member.name)] : withParents(member.name);
    const asked = wanted.filter(({ matches }) => paths.some(matches));
    for (const each of asked) each.isFound = true;
    if ((wanted.length > 0 && asked.length === 0) || settings.isExcluded(member.name)) continue;
    await (options.toStdout ? process.stderr : process.stdout).write(describe(member));
    if (options.extract && options.toStdout) await process.stdout.write(member.content);
    else if (options.extract) chosen.push([member, asked[0]?.folder ?? settings.folder]);
  }
  await extract(process, settings, chosen);
  for (const { name, isFound } of wanted) if (!isFound) process.fail(`${name}: Not found in archive`, FATAL);
}
