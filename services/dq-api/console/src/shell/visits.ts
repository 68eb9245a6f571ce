// Follows the address. A new page starts at its top, and Back returns to where its page was left.

import { useIsFetching } from "@tanstack/preact-query";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Address, here, isHere } from "../address";
import { refresh } from "../api/reads";

export interface Visit extends Address {
  /** Of its entry in the browser's history. */
  id: number;
}

const scrolledTo = new Map<number, number>();

function visit(): Visit {
  if (typeof history.state !== "number") {
    history.replaceState(Math.random(), "");
  }
  return { ...here(), id: history.state };
}

function refreshIfHere(event: MouseEvent): void {
  const target = (event.target as Element).closest("a[href^='#/']")?.getAttribute("href");
  if (target && isHere(target) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    refresh();
  }
}

export function useVisit(): Visit {
  const [current, setCurrent] = useState(visit);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const leave = () => {
      scrolledTo.set(current.id, scrollY);
      setCurrent(visit());
    };
    addEventListener("hashchange", leave);
    addEventListener("click", refreshIfHere);
    return () => {
      removeEventListener("hashchange", leave);
      removeEventListener("click", refreshIfHere);
    };
  }, [current]);
  return current;
}

/** It stands after the page, so that the page is there when it scrolls. */
export function Arrival({ id }: { id: number }): null {
  const unreached = useRef<number>(null);
  const isLoading = useIsFetching() > 0;
  useLayoutEffect(() => {
    const position = scrolledTo.get(id) ?? 0;
    scrollTo(0, position);
    unreached.current = position - scrollY >= 1 ? position : null;
    const isFirstPage = scrolledTo.size === 0;
    if (!isFirstPage) {
      document.querySelector("main")?.focus({ preventScroll: true });
    }
  }, [id]);
  // A page that was still loading was too short for its position.
  useEffect(() => {
    if (unreached.current !== null && !isLoading) {
      scrollTo(0, unreached.current);
      unreached.current = null;
    }
  }, [isLoading]);
  return null;
}
