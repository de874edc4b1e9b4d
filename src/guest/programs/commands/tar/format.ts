import { type Bytes, Failure, refuse } from "../../system.ts";

export interface Member {
  name: Bytes;
  /** As `ls -l` shows it, and `h` for a hard link. */
  kind: "-" | "h" | "l" | "d";
  mode: number;
  /** In seconds. */
  mtime: number;
  /** The user's and the group's. */
  ids: number[];
  owners: Bytes[];
  link: Bytes;
  content: Bytes;
}

export const FATAL = 2;
const BLOCK = 512;
const RECORD = 20 * BLOCK;
const NAME_BYTES = 100;
const KINDS: Record<string, Member["kind"]> = { 0: "-", 1: "h", 2: "l", 5: "d", 7: "-", "\0": "-" };

const roundUp = (size: number, unit: number): number => Math.ceil(size / unit) * unit;
const text = (value: Bytes, width: number): Bytes => value.slice(0, width).padEnd(width, "\0");
const octal = (value: number, width: number): Bytes => `${value.toString(8).padStart(width - 1, "0")}\0`;

/** Its own field counts as spaces. */
function checksum(header: Bytes): number {
  let sum = 8 * 32;
  for (let at = 0; at < BLOCK; at++) if (at < 148 || at >= 156) sum += header.charCodeAt(at);
  return sum;
}

function blocksOf({ name, mode, mtime, ids, owners, link, content }: Member, flag: string): Bytes {
  const start =
    text(name, NAME_BYTES) +
    [mode, ...ids].map((value) => octal(value, 8)).join("") +
    octal(content.length, 12) +
    octal(Math.max(0, mtime), 12);
  const end = text(
    `${flag}${text(link, NAME_BYTES)}ustar  \0${owners.map((owner) => text(owner, 32)).join("")}`,
    BLOCK - 156,
  );
  return `${start}${octal(checksum(`${start}        ${end}`), 7)} ${end}${text(content, roundUp(content.length, BLOCK))}`;
}

/** In GNU's format, where a long name is a member before the one that it names. */
export function pack(members: Member[]): Bytes {
  const blocks = members.map((member) => {
    const long = (value: Bytes, flag: string): Bytes =>
      value.length <= NAME_BYTES
        ? ""
        : blocksOf({ ...member, name: "././@LongLink", link: "", content: `${value}\0` }, flag);
    const flag = Object.keys(KINDS).find((each) => KINDS[each] === member.kind) as string;
    return long(member.link, "K") + long(member.name, "L") + blocksOf(member, flag);
  });
  const archive = blocks.join("");
  return text(archive, roundUp(archive.length + 2 * BLOCK, RECORD));
}

/** Reads GNU's format, ustar and pax. */
export function* unpack(archive: Bytes): Generator<Member> {
  let extended = new Map<Bytes, Bytes>();
  for (let at = 0; at < archive.length || at === 0; ) {
    const header = archive.slice(at, at + BLOCK);
    const field = (from: number, width: number): Bytes => header.slice(from, from + width).split("\0", 1)[0] as Bytes;
    const number = (from: number, width: number): number => Number.parseInt(field(from, width), 8) || 0;
    if (/^\0+$/.test(header)) return;
    if (number(148, 8) !== checksum(header))
      throw new Failure(at === 0 ? "This does not look like a tar archive" : "The archive is damaged", FATAL);
    const [flag, size] = [header.charAt(156), Math.max(0, number(124, 12))];
    const content = archive.slice(at + BLOCK, at + BLOCK + size);
    if (content.length < size) throw new Failure("Unexpected EOF in archive", FATAL);
    at += BLOCK + roundUp(size, BLOCK);
    if (flag === "L" || flag === "K") extended.set(flag === "L" ? "path" : "linkpath", content.replace(/\0$/, ""));
    if (flag === "x") for (const [key, value] of records(content)) extended.set(key, value);
    if ("LKxg".includes(flag)) continue;
    const prefix = field(257, 6) === "ustar" ? field(345, 155) : "";
    const name = extended.get("path") ?? (prefix && `${prefix}/`) + field(0, NAME_BYTES);
    const kind = KINDS[flag];
    if (!kind || [...extended.keys()].some((key) => key.startsWith("GNU.sparse")))
      refuse(`tar: the special or sparse file ${name}`);
    yield {
      name,
      kind: kind === "-" && name.endsWith("/") ? "d" : kind,
      mode: number(100, 8) & 0o7777,
      mtime: Number(extended.get("mtime") ?? number(136, 12)),
      ids: [number(108, 8), number(116, 8)],
      owners: [field(265, 32), field(297, 32)],
      link: extended.get("linkpath") ?? field(157, NAME_BYTES),
      content,
    };
    extended = new Map();
  }
}

/** Each of pax's records is `LENGTH KEY=VALUE\n`. */
function* records(content: Bytes): Generator<[Bytes, Bytes]> {
  for (let rest = content; rest !== ""; ) {
    const [start, length, key] = /^([1-9]\d*) ([^=]+)=/.exec(rest) ?? [];
    if (!start || !key) throw new Failure("Malformed extended header", FATAL);
    yield [key, rest.slice(start.length, Number(length) - 1)];
    rest = rest.slice(Number(length));
  }
}
