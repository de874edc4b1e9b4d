import type { Bytes } from "../../system.ts";

export type Kind = [description: string, mime: string];

export const numberOf = (bytes: Bytes): number => [...bytes].reduce((sum, byte) => sum * 256 + byte.charCodeAt(0), 0);
export const littleEndian = (bytes: Bytes): number => numberOf([...bytes].reverse().join(""));
const PNG_COLOURS: Record<number, string> = {
  0: " grayscale",
  2: "/color RGB",
  3: " colormap",
  4: " gray+alpha",
  6: "/color RGBA",
};

function png(head: Bytes): string {
  const size = `${numberOf(head.slice(16, 20))} x ${numberOf(head.slice(20, 24))}`;
  return `PNG image data, ${size}, ${head.charCodeAt(24)}-bit${PNG_COLOURS[head.charCodeAt(25)]}, ${head.charCodeAt(28) ? "" : "non-"}interlaced`;
}

const gif = (head: Bytes): string =>
  `GIF image data, version ${head.slice(3, 6)}, ${littleEndian(head.slice(6, 8))} x ${littleEndian(head.slice(8, 10))}`;

/** Any table of small numbers may start with the mark of these two, so what follows it must fit as well. */
const CONFIRMATIONS: Record<string, RegExp> = {
  "image/vnd.microsoft.icon": /^.{4}[^\0]\0.{3}[\0\xff]/s,
  "font/sfnt": /^.{4}\0[^\0].{6}[A-Za-z]{2}[A-Za-z/][A-Za-z2 ]/s,
};

/** The formats that turn up in projects. The real program knows thousands, and says more of most of these. */
const FORMATS: [offset: number, mark: Bytes, mime: string, description: string | ((head: Bytes) => string)][] = [
  [0, "\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image/png", png],
  [0, "GIF8", "image/gif", gif],
  [0, "\xff\xd8\xff", "image/jpeg", "JPEG image data"],
  [8, "WEBPVP8", "image/webp", "RIFF (little-endian) data, Web/P image"],
  [8, "WAVEfmt", "audio/x-wav", "RIFF (little-endian) data, WAVE audio"],
  [0, "\0\0\x01\0", "image/vnd.microsoft.icon", "MS Windows icon resource"],
  [4, "ftypavif", "image/avif", "ISO Media, AVIF Image"],
  [4, "ftypisom", "video/mp4", "ISO Media, MP4 Base Media v1 [ISO 14496-12:2003]"],
  [0, "%PDF-", "application/pdf", (head) => `PDF document, version ${head.slice(5, 8)}`],
  [0, "\x1f\x8b", "application/gzip", "gzip compressed data"],
  [0, "BZh9", "application/x-bzip2", "bzip2 compressed data, block size = 900k"],
  [0, "\xfd7zXZ\0", "application/x-xz", "XZ compressed data"],
  [0, "\x28\xb5\x2f\xfd", "application/zstd", "Zstandard compressed data (v0.8+)"],
  [0, "PK\x03\x04", "application/zip", "Zip archive data"],
  [257, "ustar  \0", "application/x-tar", "POSIX tar archive (GNU)"],
  [257, "ustar\0", "application/x-tar", "POSIX tar archive"],
  [0, "\0asm\x01\0\0\0", "application/wasm", "WebAssembly (wasm) binary module version 0x1 (MVP)"],
  [0, "SQLite format 3\0", "application/vnd.sqlite3", "SQLite 3.x database"],
  [0, "wOFF", "font/woff", "Web Open Font Format"],
  [0, "wOF2", "font/woff2", "Web Open Font Format (Version 2)"],
  [0, "\0\x01\0\0\0", "font/sfnt", "TrueType Font data"],
];

export function binaryKind(head: Bytes): Kind | undefined {
  const [, , mime, description] =
    FORMATS.find(
      ([offset, mark, type]) => head.startsWith(mark, offset) && (CONFIRMATIONS[type]?.test(head) ?? true),
    ) ?? [];
  return mime && description ? [typeof description === "string" ? description : description(head), mime] : undefined;
}
