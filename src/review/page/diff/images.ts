import { type Child, fill, h } from "../dom.ts";

/** An `img` runs no script and fetches nothing, whatever the file holds. */
const TYPES = new Map(
  Object.entries({
    avif: "avif",
    bmp: "bmp",
    gif: "gif",
    ico: "x-icon",
    jpeg: "jpeg",
    jpg: "jpeg",
    png: "png",
    svg: "svg+xml",
    webp: "webp",
  }),
);

export function imageTypeOf(extension: string): string | undefined {
  return TYPES.get(extension.toLowerCase());
}

function figure(label: string, tone: string, type: string, base64: string): HTMLElement {
  const caption = h("figcaption", {}, label);
  const image: HTMLImageElement = h("img", {
    alt: label,
    src: `data:image/${type};base64,${base64}`,
    onload: () => fill(caption, `${label}: ${image.naturalWidth} × ${image.naturalHeight}`),
    onerror: () => image.replaceWith(h("p", "note", "This is not a picture that the browser can show.")),
  });
  return h("figure", tone, caption, image);
}

export function imagesView(type: string, [before, after]: (string | null)[]): Child {
  return (
    Boolean(before || after) &&
    h(
      "div",
      "images",
      !!before && figure("Before", "removed", type, before),
      !!after && figure("After", "added", type, after),
    )
  );
}
