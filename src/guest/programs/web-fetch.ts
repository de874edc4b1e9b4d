import { SHOWN } from "../../protocol/tool-calls.ts";

/** A character is at most three bytes. */
const PAGE = Math.floor(SHOWN.bytes / 3);
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
const BLOCKS = /<\/?(?:p|div|br|li|tr|h[1-6]|pre|section|article|table|ul|ol|blockquote|title)\b[^<>]*>/gi;

function character(entity: string, name: string): string {
  const code = name.startsWith("#") ? Number(`0${name.slice(1)}`) : Number.NaN;
  return code <= 0x10ffff ? String.fromCodePoint(code) : (ENTITIES[name] ?? entity);
}

/** What a reader sees of a page, and where its links lead. */
function readable(html: string): string {
  return html
    .replace(/<!--.*?(?:-->|$)|<(script|style|svg|template)\b.*?(?:<\/\1\s*>|$)/gis, "")
    .replace(/<a\s[^<>]*?href=["']([^"'<>#][^"'<>]*)["'][^<>]*>([^<]+)<\/a>/gi, "[$2]($1)")
    .replace(BLOCKS, "\n")
    .replace(/<\/t[dh]>/gi, "\t")
    .replace(/<[a-z/!?][^<>]*>/gi, "")
    .replace(/&(#?\w+);/g, character)
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
}

function decoded(bytes: Uint8Array, type: string): string {
  return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1] ?? "utf-8").decode(bytes);
}

/** The `web_fetch` tool. */
export default async function main({ url, offset = 0 }: { url: string; offset?: number }): Promise<object> {
  try {
    const response = await fetch(url);
    const type = response.headers.get("content-type") ?? "";
    const body = decoded(new Uint8Array(await response.arrayBuffer()), type);
    if (body.includes("\0"))
      return { ok: false, text: `The answer is not text: it is ${type || "of no stated type"}.` };
    const whole = /html/i.test(type) ? readable(body) : body;
    const end = offset + PAGE;
    const status = response.ok ? "" : `${response.status} ${response.statusText}\n\n`;
    const more = end < whole.length ? `\n[Of ${whole.length} characters. Use offset=${end} to continue.]` : "";
    return { ok: response.ok, text: status + (whole.slice(offset, end) || "(no text)") + more };
  } catch (error) {
    return { ok: false, text: (error as Error).message };
  }
}
