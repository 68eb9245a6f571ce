// The routes under /dq/, with their types.

import { QueryClient, type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { call, queryString } from "./http";
import type {
  Asked,
  catalogue,
  collector,
  coordinator,
  feeds,
  gate,
  Json,
  markets,
  normalizer,
  Page,
  pages,
  quality,
  reference,
} from "./types";

const LONGEST_PAGE = 2000;
const KEPT_MILLISECONDS = 15 * 60_000;

type Nothing = Record<string, never>;

/** Each route's request and reply. */
interface Routes {
  access: [Nothing, pages.Access];
  bars: [Nothing, gate.ExcludeResponse];
  batch: [quality.GetBatchRequest, quality.BatchReport];
  batches: [quality.ListBatchesRequest, quality.Batches];
  changes: [quality.ListChangesRequest, quality.Changes];
  "check/batch": [markets.CheckBatchRequest, markets.CheckBatchResponse];
  compare: [catalogue.CompareRequest, catalogue.Comparison];
  dates: [Nothing, pages.Dates];
  dictionaries: [Nothing, Json<reference.ExportResponse>];
  dismissed: [Nothing, reference.DismissResponse];
  explain: [quality.ExplainRequest, quality.Explanation];
  feeds: [Nothing, feeds.FeedState[]];
  find: [catalogue.FindRequest, catalogue.Found];
  ingredient: [catalogue.GetIngredientRequest, catalogue.IngredientReport];
  ingredients: [pages.ListIngredientsRequest, pages.IngredientUses];
  lists: [Nothing, normalizer.GetListsResponse];
  normalize: [normalizer.NormalizeRequest, normalizer.NormalizeResponse];
  "normalize/batch": [normalizer.NormalizeBatchRequest, normalizer.NormalizeBatchResponse];
  prices: [pages.ListPricesRequest, pages.Prices];
  product: [pages.GetProductRequest, pages.ProductPage];
  "product-history": [quality.GetProductHistoryRequest, quality.Products];
  products: [quality.ListProductsRequest, quality.Products];
  "reference-changes": [reference.ListChangesRequest, reference.ListChangesResponse];
  rejections: [quality.ListRejectionsRequest, quality.Rejections];
  search: [pages.SearchRequest, pages.Hits];
  sheet: [pages.ReadSheetRequest, pages.LabelSheet];
  similar: [catalogue.FindSimilarRequest, catalogue.Similar];
  sources: [Nothing, collector.Source[]];
  status: [Nothing, coordinator.GetStatusResponse];
  suggestions: [reference.SuggestRequest, reference.SuggestResponse];
  trends: [quality.ListTrendsRequest, quality.Trends];
  "unknown-pieces": [quality.ListUnknownPiecesRequest, quality.UnknownPieces];
}

export type Route = keyof Routes;
export type Request<R extends Route> = Asked<Routes[R][0]>;
export type Reply<R extends Route> = Routes[R][1];
export type PagedRoute = { [R in Route]: Reply<R> extends Page<unknown> ? R : never }[Route];
export type RowOf<R extends PagedRoute> = Reply<R>["items"][number];

const POSTED: Route[] = [
  "check/batch",
  "find",
  "normalize",
  "normalize/batch",
  "reference-changes",
  "sheet",
  "similar",
  "suggestions",
];

/** Answers are kept so that Back shows its page at once. They are always asked for again. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always", gcTime: KEPT_MILLISECONDS },
    mutations: { networkMode: "always" },
  },
});

export function refresh(): void {
  queries.invalidateQueries();
}

export function read<R extends Route>(route: R, request?: Request<R>): Promise<Reply<R>> {
  if (POSTED.includes(route)) {
    return call(`dq/${route}`, request ?? {});
  }
  return call(`dq/${route}?${queryString(request ?? {})}`);
}

interface Options<Data> {
  enabled?: boolean;
  /** For an answer that many parts of a page use: how long it is not asked for again. */
  staleTime?: number;
  retryOnMount?: boolean;
  refetchInterval?: (query: { state: { data?: Data } }) => number | false;
}

export function useRead<R extends Route>(
  route: R,
  request?: Request<R>,
  options?: Options<Reply<R>>,
): UseQueryResult<Reply<R>> {
  return useQuery<Reply<R>>({ queryKey: [route, request], queryFn: () => read(route, request), ...options });
}

/** The rows of every page. */
export async function readAll<R extends PagedRoute>(route: R, request: Request<R>): Promise<RowOf<R>[]> {
  const rows: RowOf<R>[] = [];
  for (;;) {
    const page = await read(route, { ...request, limit: LONGEST_PAGE, offset: rows.length });
    rows.push(...page.items);
    if (rows.length >= page.total || page.items.length === 0) {
      return rows;
    }
  }
}

export function useAll<R extends PagedRoute>(route: R, request: Request<R>): UseQueryResult<RowOf<R>[]> {
  return useQuery({ queryKey: [route, "all", request], queryFn: () => readAll(route, request) });
}
