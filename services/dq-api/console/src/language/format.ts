// Numbers and dates, as the chosen language writes them.

import type { normalizer } from "../api/types";
import { language, t } from "./language";

export const NONE = "–";

const locale = (): string => (language === "ko" ? "ko-KR" : "en-GB");
const unbroken = (text: string): string => text.replaceAll(" ", "\u00a0");

/** In full, however small it is. */
export function number(value: number | undefined): string {
  return value?.toLocaleString(locale(), { maximumSignificantDigits: 12 }) ?? NONE;
}

export function percent(share: number | undefined): string {
  return share?.toLocaleString(locale(), { style: "percent", minimumFractionDigits: 1 }) ?? NONE;
}

export function money(value: number | undefined, currency: string): string {
  if (value === undefined || !/^[A-Z]{3}$/.test(currency)) {
    return number(value);
  }
  if (currency === "KRW" && language === "ko") {
    return `${number(Math.round(value))}원`;
  }
  return value.toLocaleString(locale(), { style: "currency", currency });
}

export function seconds(value: number): string {
  const figure = value.toLocaleString(locale(), { maximumFractionDigits: 1 });
  return t(`${figure}\u00a0s`, `${figure}초`);
}

/** `date` is as YYYY-MM-DD. Other text comes back as it is. */
export function day(date: string, year: "numeric" | "none" = "numeric"): string {
  const instant = new Date(date);
  if (!/^\d{4}-\d\d-\d\d$/.test(date) || Number.isNaN(instant.getTime())) {
    return date;
  }
  const parts = { year: year === "none" ? undefined : year, month: "short", day: "numeric", timeZone: "UTC" } as const;
  return unbroken(instant.toLocaleDateString(locale(), parts));
}

/** In the browser's time zone. */
export function moment(time: string): string {
  if (!time) {
    return NONE;
  }
  return unbroken(new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" }));
}

export function amount({ value, unit, bound }: normalizer.Concentration): string {
  const signs = { BOUND_UNSPECIFIED: "", BOUND_BELOW: "<", BOUND_AT_MOST: "≤", BOUND_AT_LEAST: "≥", BOUND_ABOVE: ">" };
  return unbroken(`${signs[bound]}${number(value)}${unit === "%" ? "" : " "}${unit}`);
}

/** Such as "3 products" and "3개". */
export function counted(count: number, noun: string, counter: string): string {
  return t(`${number(count)} ${noun}${count === 1 ? "" : "s"}`, `${number(count)}${counter}`);
}
