// The dictionaries' JSON files, and an edit of one entry in them.

import { textOf, toBase64 } from "../../api/files";
import { ApiError } from "../../api/http";
import { read } from "../../api/reads";

/** A typo, a rule or an alias has a `fix`, and a name of our own a `standard`. */
export interface Entry {
  raw: string;
  fix?: string;
  standard?: string | null;
  inci_name?: string;
}

interface DictionaryFile {
  name: string;
  /** In base64. */
  content: string;
}

export const meaningOf = (entry: Entry): string => entry.fix ?? (entry.standard || entry.raw);

/** None for the file of garbage keywords, which has no such entries. */
export function entriesOf(file: DictionaryFile): Entry[] {
  const json: unknown = JSON.parse(textOf(file.content));
  return Array.isArray(json) ? json : [];
}

/** The file as it is stored now, with one entry given another meaning, or removed. */
export async function edited(name: string, entry: Entry, meaning: string | null): Promise<DictionaryFile> {
  const stored = (await read("dictionaries")).files.find((file) => file.name === name);
  const entries = stored ? entriesOf(stored) : [];
  const place = entries.findIndex((other) => JSON.stringify(other) === JSON.stringify(entry));
  if (place < 0) {
    throw new ApiError(409, "someone has changed this entry since the page was loaded");
  }
  const key = "fix" in entry ? "fix" : "standard";
  entries.splice(place, 1, ...(meaning === null ? [] : [{ ...entry, [key]: meaning }]));
  return { name, content: await toBase64(new Blob([JSON.stringify(entries)])) };
}
