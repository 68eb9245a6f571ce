// The words for the services' constants.

import type { collector, coordinator, feeds, gate, markets, normalizer } from "../api/types";
import { vocabulary } from "./language";

type Sent<Constant> = Exclude<Constant, `${string}_UNSPECIFIED`>;

export const batchState = vocabulary<coordinator.State>({
  STATE_UNSPECIFIED: ["state unknown", "상태 확인 불가"],
  STATE_PUBLISHED: ["published", "반영됨"],
  STATE_PARTLY_DONE: ["partly done", "일부 완료"],
  STATE_BLOCKED: ["blocked", "차단됨"],
  STATE_FAILED: ["failed", "실패"],
  STATE_ABANDONED: ["abandoned", "중단됨"],
  STATE_ROLLED_BACK: ["rolled back", "롤백됨"],
  STATE_BACKFILL: ["backfill", "백필"],
  STATE_RUNNING: ["running", "실행 중"],
});

export const outcome = vocabulary<Sent<coordinator.Outcome>>({
  OUTCOME_RUNNING: ["running", "실행 중"],
  OUTCOME_DONE: ["done", "완료"],
  OUTCOME_NOTHING_TO_DO: ["nothing to do", "변경 없음"],
  OUTCOME_SKIPPED: ["skipped", "건너뜀"],
  OUTCOME_BLOCKED: ["blocked", "차단됨"],
  OUTCOME_FAILED: ["failed", "실패"],
  OUTCOME_CANCELLED: ["cancelled", "취소됨"],
  OUTCOME_ABANDONED: ["abandoned", "중단됨"],
});

export const stage = vocabulary<Sent<coordinator.Stage>>({
  STAGE_REFERENCE: ["Dictionaries", "사전"],
  STAGE_GATE: ["Gate", "입력 검사"],
  STAGE_SILVER: ["Silver", "Silver 정제"],
  STAGE_GOLD: ["Gold", "Gold 집계"],
  STAGE_GRAPH: ["Graph", "그래프"],
});

export const attemptKind = vocabulary({
  batch: ["Batch", "배치"],
  backfill: ["Backfill", "백필"],
  rollback: ["Rollback", "롤백"],
});

export const verdict = vocabulary<Sent<gate.Verdict>>({
  VERDICT_FRESH: ["fresh", "최신"],
  VERDICT_STALE: ["stale", "오래된 수집분"],
  VERDICT_SUBSTITUTED: ["substituted", "이전 수집분으로 대체"],
  VERDICT_UNRESOLVED: ["no usable run", "쓸 수집분 없음"],
  VERDICT_LEFT_OUT: ["left out", "제외됨"],
  VERDICT_KEPT: ["earlier listings kept", "기존 상품 유지"],
});

export const ERROR_TYPES = {
  REJECTED: ["Every rejection", "제외된 상품 전체"],
  INCOMPLETE_DATA_REJECTED: ["Data missing", "필수 정보 누락"],
  OPTION_BUNDLE_REJECTED: ["Choice of options", "옵션 선택 상품"],
  INVALID_METADATA_REJECTED: ["Not a product's name", "상품명 오류"],
  HETEROGENEOUS_BUNDLE_REJECTED: ["Kit", "세트 상품"],
  HIDDEN_BUNDLE_REJECTED: ["Kit without headers", "구분 없는 세트 상품"],
  DUPLICATE_PRODUCT_REJECTED: ["Duplicate", "중복 상품"],
  UNMAPPED_RESIDUAL: ["Has unknown pieces", "미인식 표기 있음"],
} satisfies Record<string, [string, string]>;

export const errorType = vocabulary(ERROR_TYPES);

export const changeType = vocabulary({
  NEW: ["new", "신규"],
  REMOVED: ["removed", "삭제"],
  CHANGED: ["changed", "변경"],
});

export const changeCause = vocabulary({
  label: ["The label", "전성분 변경"],
  reference: ["The dictionary", "사전 변경"],
});

export const field = vocabulary({
  ingredients: ["Ingredients", "전성분"],
  name: ["Name", "상품명"],
  brand: ["Brand", "브랜드"],
  product_ingredients: ["Ingredients", "전성분"],
  product_name: ["Name", "상품명"],
  product_brand: ["Brand", "브랜드"],
  category: ["Category", "카테고리"],
  main_category: ["Category", "대분류"],
  sub_category: ["Subcategory", "소분류"],
  goods_no: ["Goods number", "상품번호"],
  price: ["Price", "가격"],
  size: ["Size", "용량"],
  url: ["Page", "상품 URL"],
  crawled_at: ["Time of the crawl", "수집 일시"],
  rating: ["Rating", "평점"],
  review_count: ["Reviews", "리뷰 수"],
  review_stats: ["Review statistics", "리뷰 통계"],
  variant_allergens: ["Allergens of other listings", "다른 판매 건의 알레르기 성분"],
});

export const itemKind = vocabulary({
  product: ["product", "단품"],
  kit: ["kit", "세트"],
  options: ["choice of options", "옵션 선택"],
});

export const doubtCause = vocabulary<normalizer.Cause>({
  CAUSE_UNSPECIFIED: ["Another doubt", "기타 사유"],
  CAUSE_UNKNOWN_PIECE: ["Not recognised", "인식하지 못한 표기"],
  CAUSE_NO_MAIN_FORMULA: ["No formula is clearly the main one", "본품의 전성분을 특정할 수 없음"],
  CAUSE_CUT_OFF: ["The list is cut off", "전성분이 중간에 끊김"],
  CAUSE_KEY_INGREDIENTS_ONLY: ["Only key ingredients are given", "주요 성분만 적혀 있음"],
  CAUSE_MENTIONED_OUTSIDE: ["Mentioned outside the list", "전성분 밖에서 언급됨"],
  CAUSE_WEAK_MAIN_FORMULA: ["The main formula is a guess", "본품 전성분이 확실하지 않음"],
  CAUSE_LIST_SET_ASIDE: ["Other text looks like a list", "설명 문구에 성분 목록이 있음"],
  CAUSE_UNCLEAR_DENIAL: ["A “free of” claim is unclear", "무첨가 문구의 범위가 불분명함"],
});

export const presence = vocabulary<Sent<normalizer.Presence>>({
  PRESENCE_MAIN_FORMULA: ["in the main formula", "본품에 함유"],
  PRESENCE_OTHER_FORMULA: ["in another formula", "다른 구성품에 함유"],
  PRESENCE_MENTIONED: ["only mentioned", "문구에서만 언급"],
});

export const role = vocabulary<Sent<normalizer.Role>>({
  ROLE_MAIN: ["Main formula", "본품"],
  ROLE_GIFT: ["Gift", "증정품"],
  ROLE_STEP: ["Part of the kit", "구성품"],
  ROLE_OPTION: ["Option", "옵션"],
});

export const matchKind = vocabulary<Sent<normalizer.Match>>({
  MATCH_EXACT: ["standard name", "표준 명칭"],
  MATCH_FORMER_NAME: ["former name", "구 명칭"],
  MATCH_CUSTOM: ["our dictionary", "사용자 사전"],
  MATCH_SYNONYM: ["synonym", "동의어"],
  MATCH_CORRECTED: ["typo corrected", "오타 교정"],
});

export const asideReason = vocabulary<Sent<normalizer.Reason>>({
  REASON_HEADER: ["header", "제목"],
  REASON_CONCENTRATION: ["amount", "함량"],
  REASON_ANNOTATION: ["annotation", "부가 설명"],
  REASON_CODE: ["code", "관리 코드"],
  REASON_FOOTNOTE: ["footnote", "각주"],
  REASON_FREE_FROM: ["“free of” claim", "무첨가 문구"],
  REASON_PROSE: ["other text", "설명 문구"],
  REASON_REPEAT: ["repeat", "중복 표기"],
});

export const market = vocabulary({
  kr: ["Korea", "한국"],
  eu: ["EU", "EU"],
  cn: ["China", "중국"],
});

export const marketOutcome = vocabulary<Sent<markets.Outcome>>({
  OUTCOME_PROHIBITED: ["prohibited ingredient", "사용 금지 성분 있음"],
  OUTCOME_OVER_LIMIT: ["over a limit", "사용 한도 초과"],
  OUTCOME_REVIEW: ["needs review", "검토 필요"],
  OUTCOME_NOT_SURE: ["not sure", "판단 불가"],
  OUTCOME_RESTRICTED: ["restricted ingredients", "사용 제한 성분 있음"],
  OUTCOME_CLEAR: ["nothing found", "해당 항목 없음"],
});

export const findingStatus = vocabulary<Sent<markets.Status>>({
  STATUS_PROHIBITED: ["prohibited", "사용 금지"],
  STATUS_REVIEW: ["needs review", "검토 필요"],
  STATUS_RESTRICTED: ["restricted", "사용 제한"],
});

export const fileFate = vocabulary<Sent<feeds.Fate>>({
  FATE_LOADED: ["loaded", "적재됨"],
  FATE_REPEATED: ["repeated", "중복 수신"],
  FATE_REPLACED: ["replaced", "교체됨"],
  FATE_REFUSED: ["refused", "거부됨"],
  FATE_IN_CONFLICT: ["in conflict", "내용 충돌"],
  FATE_FAILED: ["failed", "실패"],
});

export const sourceState = vocabulary<Sent<collector.State>>({
  STATE_NEVER_TRIED: ["never tried", "수집 전"],
  STATE_COLLECTING: ["collecting", "수집 중"],
  STATE_ABANDONED: ["abandoned", "중단됨"],
  STATE_SUCCEEDED: ["succeeded", "성공"],
  STATE_FAILED: ["failed", "실패"],
  STATE_HELD_BACK: ["held back", "대기 중"],
});

export const dictionaryName = vocabulary({
  "custom_ingredient_dict.json": ["Our own names", "사용자 성분 사전"],
  "typo_map.json": ["Typos in any text", "오타 교정(부분 일치)"],
  "typo_map_regex.json": ["Typos of whole names", "오타 교정(성분명 일치)"],
  "product_name_norm_map.json": ["Rules for product names", "상품명 정리 규칙"],
  "garbage_keywords.json": ["Words that are no product", "제외 키워드"],
  "brand_aliases.json": ["Spellings of brands", "브랜드 별칭"],
});
