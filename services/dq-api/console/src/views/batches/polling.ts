// While a batch runs, its state is asked for again and again.

import { useEffect, useRef } from "preact/hooks";
import { refresh } from "../../api/reads";
import type { coordinator } from "../../api/types";

const POLL_MILLISECONDS = 2000;

export const isRunning = (batch: { standing?: coordinator.BatchStanding } | undefined): boolean =>
  batch?.standing?.state === "STATE_RUNNING";

export const pollIf = (isOn: boolean | undefined): number | false => (isOn ? POLL_MILLISECONDS : false);

/** A batch that ends changes the rest of the page too. */
export function useRefreshAtEnd(isOn: boolean | undefined): void {
  const wasOn = useRef(false);
  useEffect(() => {
    if (wasOn.current && !isOn) {
      refresh();
    }
    wasOn.current = Boolean(isOn);
  }, [isOn]);
}
