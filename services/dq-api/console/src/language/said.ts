// The services write their messages in English, for a terminal. This gives them in the page's words.

import { day } from "./format";
import { t } from "./language";
import { metricName } from "./metrics";
import { BATCH_SENTENCES } from "./sentences/batches";
import { FILE_SENTENCES } from "./sentences/files";
import { LABEL_SENTENCES } from "./sentences/labels";
import type { Sentence } from "./sentences/sentence";
import { field } from "./words";

/** A longer text is a list of faults, which is not worth matching. */
const LONGEST = 4000;

/** The gaps that stand only for numbers. */
const FIGURES = ["count", "old", "new", "line", "row"];

const escaped = (text: string): string => text.replace(/[.*+?^$()|[\]\\]/g, "\\$&");

function compile([english, korean, onThePage = english]: Sentence) {
  const group = (_: string, gap: string) => `(?<${gap}>${FIGURES.includes(gap) ? "[\\d,]+" : ".+?"})`;
  const pattern = new RegExp(`^${escaped(english).replace(/\{(\w+)\}/g, group)}$`, "s");
  return { pattern, korean, onThePage };
}

const SENTENCES = [...BATCH_SENTENCES, ...FILE_SENTENCES, ...LABEL_SENTENCES].map(compile);

/** A message that is not known comes back as it is. */
export function said(message: string): string {
  for (const { pattern, korean, onThePage } of message.length > LONGEST ? [] : SENTENCES) {
    const match = pattern.exec(message);
    if (match) {
      return t(onThePage, korean).replace(/\{(\w+)\}/g, (_, gap: string) => filled(gap, match.groups?.[gap] ?? ""));
    }
  }
  return message;
}

function filled(gap: string, text: string): string {
  if (gap.startsWith("date")) {
    return day(text);
  }
  if (gap.startsWith("why")) {
    return said(text);
  }
  if (gap === "metric") {
    return metricName(text);
  }
  return gap === "fields" ? t(text, text.split(", ").map(field).join(", ")) : text;
}

/** For several messages in one text. */
export function saidEach(messages: string): string {
  return messages.split("; ").map(said).join("; ");
}
