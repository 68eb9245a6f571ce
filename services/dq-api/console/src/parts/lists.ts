// The lists and families, which replies name by their ids.

import { useRead } from "../api/reads";
import type { normalizer } from "../api/types";
import { t } from "../language/language";

const KEPT_MILLISECONDS = 60_000;

export const listTitle = (list: normalizer.List): string => t(list.title, list.title_ko || list.title);

export function useLists(): { all: normalizer.List[]; titleOf: (id: string) => string } {
  const all = useRead("lists", undefined, { staleTime: KEPT_MILLISECONDS, retryOnMount: false }).data?.lists ?? [];
  const titleOf = (id: string) => {
    const list = all.find((list) => list.id === id);
    return list ? listTitle(list) : id;
  };
  return { all, titleOf };
}
