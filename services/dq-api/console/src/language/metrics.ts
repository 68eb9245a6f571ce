// The words for the quality metrics.

import { number, percent } from "./format";
import { vocabulary } from "./language";
import { errorType } from "./words";

export const metricStage = vocabulary({
  crawl: ["Crawl", "수집"],
  bronze_gate: ["Gate", "입력 검사"],
  bronze_to_silver: ["Silver", "Silver 정제"],
  bronze_to_silver_backfill: ["Backfill", "백필"],
  silver_to_gold: ["Gold", "Gold 집계"],
});

const plainName = vocabulary({
  gate_status: ["Status code", "상태 코드"],
  categories_substituted: ["Categories substituted", "대체된 카테고리"],
  categories_unresolved: ["Categories with no usable run", "쓸 수집분이 없는 카테고리"],
  categories_left_out: ["Categories left out", "제외된 카테고리"],
  categories_partial_input: ["Categories partly crawled", "일부만 수집된 카테고리"],
  categories_missing: ["Categories missing", "누락된 카테고리"],
  categories_stale: ["Categories stale", "오래된 카테고리"],
  categories_low_coverage: ["Categories with low coverage", "수집률이 낮은 카테고리"],
  categories_unverified: ["Categories not verified", "검증되지 않은 카테고리"],
  categories_untargeted_input: ["Categories not targeted", "수집 대상이 아닌 카테고리"],
  categories_failed: ["Categories failed", "수집에 실패한 카테고리"],
  invalid_run_ids: ["Invalid run ids", "잘못된 수집 ID"],
  max_source_age_days: ["Oldest input, in days", "가장 오래된 입력(일)"],
  products_total: ["Listings crawled", "수집된 판매 건"],
  bronze_loaded: ["Listings read", "입력 건수"],
  silver_ok: ["Products kept", "반영 상품"],
  silver_rejected: ["Listings rejected", "제외 건수"],
  silver_error: ["Error rows", "오류 행"],
  error_rate: ["Error rate", "오류율"],
  bundles_recovered: ["Main formulas found in bundles", "본품을 찾아낸 기획 상품"],
  duplicates_differing: ["Duplicates that differ", "성분이 다른 중복 상품"],
  labels_incomplete: ["Labels not complete", "전성분 불완전"],
  products_with_variants: ["Products with variants", "판매 건마다 성분이 다른 상품"],
  offers_priced: ["Listings with a price", "가격이 있는 판매 건"],
  ingredients_recognised: ["Ingredients recognised", "인식된 성분 표기"],
  ingredients_unique: ["Distinct ingredients", "성분 종류"],
  ingredients_matched: ["With an INCI name", "INCI명 있는 성분"],
  ingredients_unmatched: ["Without an INCI name", "INCI명 없는 성분"],
  match_rate: ["INCI match rate", "INCI 매칭률"],
  products_new: ["New", "신규"],
  products_removed: ["Removed", "삭제"],
  products_changed: ["Changed", "변경"],
  products_reformulated: ["Reformulated", "성분 변경"],
  products_renamed: ["Renamed", "이름 변경"],
  products_gained_allergens: ["Gained an allergen", "알레르기 성분 추가"],
});

export function metricName(name: string): string {
  return name.startsWith("err_") ? errorType(name.slice("err_".length)) : plainName(name);
}

export function metricValue(name: string, value: number | undefined): string {
  return name.endsWith("_rate") ? percent(value) : number(value);
}
