import fs from "node:fs";

/** Providers take 5 MB once it is encoded. */
const MAX_IMAGE_BYTES = 3_750_000;
/** How each kind starts, in base64. A file's name may lie, and a provider rejects the whole request for that. */
const SIGNATURES = { "image/png": "iVBORw0KGg", "image/jpeg": "/9j/", "image/gif": "R0lGOD", "image/webp": "UklGR" };

export interface Image {
  mediaType: string;
  base64: string;
}

/** The file as an attachment, if it is a picture that a model can take. */
export function imageAt(path: string): Image | undefined {
  if (!/\.(?:png|jpe?g|gif|webp)$/i.test(path) || fs.statSync(path).size > MAX_IMAGE_BYTES) return undefined;
  const base64 = fs.readFileSync(path, "base64");
  const [mediaType] = Object.entries(SIGNATURES).find(([, start]) => base64.startsWith(start)) ?? [];
  return mediaType === undefined ? undefined : { mediaType, base64 };
}
