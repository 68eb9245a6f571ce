// Every text stands in both languages where it is used, so that neither can lack one.

import { chosenLanguage } from "../settings";

export type Language = "en" | "ko";
export type Both = [english: string, korean: string];

const isKnown = (code: string): code is Language => code === "en" || code === "ko";
const preferred = [chosenLanguage.get(), ...navigator.languages].map((tag) => tag.slice(0, 2));

export let language: Language = preferred.find(isKnown) ?? "en";

export function setLanguage(next: Language): void {
  language = next;
  chosenLanguage.set(next);
}

export function t(english: string, korean: string): string {
  return language === "ko" ? korean : english;
}

/** A key that a newer server has added shows as it is. */
export function vocabulary<Key extends string>(words: Record<Key, Both>): (key: Key | (string & {})) => string {
  const known = new Map<string, Both>(Object.entries(words));
  return (key) => t(...(known.get(key) ?? [key, key]));
}
