// Files on their way to the server, and to the user's disk.

import { send } from "./http";

export type Cell = string | number;

const URL_KEPT_MILLISECONDS = 60_000;

export function toBase64(content: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

export function textOf(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
}

export function save(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), URL_KEPT_MILLISECONDS);
}

export async function saveWorkbook(name: string, rows: Cell[][]): Promise<void> {
  const response = await send("dq/workbook", { rows });
  save(`${name}.xlsx`, await response.blob());
}
