// Whether this user may write.

import type { UseQueryResult } from "@tanstack/preact-query";
import { useRead } from "./reads";
import type { pages } from "./types";

export function useAccess(): UseQueryResult<pages.Access> {
  return useRead("access", undefined, { staleTime: Number.POSITIVE_INFINITY, retryOnMount: false });
}
