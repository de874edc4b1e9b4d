import type { BlockList } from "node:net";

export interface Host {
  /** In lower case, with an address in its one canonical spelling. */
  name: string;
  /** Empty if none was given. */
  port: string;
}

const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[^\s:/?#@\\[\]]+)(?::(\d{1,5}))?$/i;

/** Every range that is not the public internet. */
const NOT_PUBLIC = {
  ipv4: [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "224.0.0.0/3",
  ],
  // All outside 2000::/3, and the two tunnels inside it that carry an IPv4 address.
  ipv6: ["::/3", "4000::/2", "8000::/1", "2001::/32", "2002::/16"],
};

const blockLists = new Map<keyof typeof NOT_PUBLIC, BlockList>();

/** Made on first use: most runs never ask about a host, and a worker should not load node:net for them. */
function blockList(family: keyof typeof NOT_PUBLIC): BlockList {
  let list = blockLists.get(family);
  if (!list) {
    list = new (process.getBuiltinModule("node:net").BlockList)();
    for (const range of NOT_PUBLIC[family]) {
      const [network = "", bits] = range.split("/");
      list.addSubnet(network, Number(bits), family);
    }
    blockLists.set(family, list);
  }
  return list;
}

/** Reads `name`, `name:port`, or an address in any spelling that a URL may use. */
export function parseHost(text: string): Host | undefined {
  const isBareIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(text);
  const [, name, port] = HOST_AND_PORT.exec(isBareIpv6 ? `[${text}]` : text) ?? [];
  const url = name === undefined ? null : URL.parse(`http://${name}`);
  if (!url || Number(port) > 65_535) return undefined;
  return { name: url.hostname.replace(/(?<!\.)\.+$/, ""), port: port === undefined ? "" : String(Number(port)) };
}

/** Is this host's name a private, loopback, link-local or otherwise special address, or a name for this machine? */
export function isPrivate({ name }: Host): boolean {
  if (name.startsWith("[")) return blockList("ipv6").check(name.slice(1, -1), "ipv6");
  return /^[\d.]+$/.test(name) ? blockList("ipv4").check(name) : isLocalhost(name);
}

export function isLocalhost(name: string): boolean {
  return name === "localhost" || name.endsWith(".localhost");
}

/** Undefined unless `pattern` is a host, `*.domain` or `*`, with or without a port. */
export function hostMatcher(pattern: string): ((host: Host) => boolean) | undefined {
  const wanted = parseHost(pattern.replace(/^\*\*/, "*").replace(/:\*$/, ""));
  if (!wanted || !/^(?:\*$|(?:\*\.)?[^*{}]+$)/.test(wanted.name)) return undefined;
  const suffix = wanted.name.startsWith("*") ? wanted.name.slice(1) : undefined;
  // A URL leaves out its scheme's own port.
  const isDefaultPort = wanted.port === "80" || wanted.port === "443";
  return ({ name, port }) =>
    (suffix === undefined ? name === wanted.name : name.endsWith(suffix)) &&
    (wanted.port === "" || wanted.port === port || (port === "" && isDefaultPort));
}
