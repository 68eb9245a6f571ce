// What the browser remembers of its user.

function remembered(key: string): { get: () => string; set: (value: string) => void } {
  return {
    get: () => localStorage.getItem(key) ?? "",
    set: (value) => localStorage.setItem(key, value),
  };
}

export const chosenLanguage = remembered("language");
/** The name under which changes of the dictionaries are recorded. */
export const author = remembered("author");
/** A name a line. */
export const avoidList = remembered("avoid");

export function linesOf(text = ""): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
