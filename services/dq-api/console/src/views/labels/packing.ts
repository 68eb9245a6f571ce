// Puts a pasted label into an address. Escaped as it is, each Korean letter would take nine characters.

import type { Values } from "../../address";
import { toBase64 } from "../../api/files";

/** Chat programs and mail cut longer links. */
const LONGEST_VALUE = 1800;
const FORMAT = "deflate-raw";

/** A label that is too long even so stays in this tab, and its address only names it. */
export async function pack(text: string): Promise<Values> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream(FORMAT));
  const base64 = await toBase64(await new Response(stream).blob());
  const packed = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (packed.length <= LONGEST_VALUE) {
    return { packed };
  }
  const kept = String(Date.now());
  sessionStorage.setItem(`label ${kept}`, text);
  return { kept };
}

/** `null` when the address names a label that cannot be had. */
export async function unpack({ text = "", packed, kept }: Values): Promise<string | null> {
  if (kept) {
    return sessionStorage.getItem(`label ${kept}`);
  }
  if (!packed) {
    return text;
  }
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
    return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream(FORMAT))).text();
  } catch {
    return null;
  }
}
