// What is said of users' sheets, of feeds' files and of the dictionaries.

import type { Sentence } from "./sentence";

export const FILE_SENTENCES: Sentence[] = [
  [
    "nothing was changed, since this needs confirmation:{rest}",
    "확인이 필요한 변경이어서 적용하지 않았습니다. 미리보기를 다시 확인해 주세요.",
    "Nothing was changed, since this needs confirmation. Look at the preview again.",
  ],
  ["{count} live products read otherwise", "분석 결과가 달라지는 상품 {count}개"],
  ["{count} live products lose an allergen ({names})", "상품 {count}개에서 알레르기 성분이 빠집니다({names})"],
  ["{list} shrinks from {old} to {new} entries", "{list} 항목이 {old}개에서 {new}개로 줄어듭니다"],
  ["{list} from {old} to {new} entries", "{list} {old}개 → {new}개"],
  [
    "someone has changed this entry since the page was loaded",
    "그 사이에 다른 사람이 이 항목을 바꿨습니다. 페이지를 새로 고쳐 주세요.",
  ],
  ["accept {piece}", "항목 추가: {piece}"],
  ["sync {files}", "사전 수정: {files}"],
  ["import {files}", "목록 가져오기: {files}"],
  ["revert to 0", "처음 상태로 되돌림", "revert to the start"],
  ["revert to {number}", "{number}번 변경으로 되돌림"],
  [
    "no entry for {piece} alone makes its label readable. {rest}",
    "{piece} 표기는 항목 하나로 해결되지 않습니다. 해당 성분을 직접 입력하거나 목록에서 숨기세요.",
    "No entry for {piece} alone makes its label readable. Name its ingredient, or dismiss it.",
  ],
  ["{piece} is read already", "{piece} 표기는 이미 인식됩니다."],
  [
    "name: {name} is no known ingredient (near it: {near}). A new one needs --inci",
    "{name} 성분은 목록에 없습니다. 새 성분이라면 INCI명도 입력하세요.",
    "{name} is no known ingredient. A new one needs an INCI name.",
  ],
  [
    "name: {name} is no known ingredient (near it: ). A new one needs --inci",
    "{name} 성분은 목록에 없습니다. 새 성분이라면 INCI명도 입력하세요.",
    "{name} is no known ingredient. A new one needs an INCI name.",
  ],
  [
    "{file}: the batch {batch} is loaded, and {why}. Nothing was changed. {rest}",
    "{batch} 파일이 이미 적재되어 있고 내용이 다릅니다({why}). 기존 데이터는 그대로입니다.",
    "The batch {batch} is loaded, and {why}. Nothing was changed.",
  ],
  ["its row count differs: {old} rows were loaded, and it has {new}", "적재된 것은 {old}행, 새 파일은 {new}행"],
  ["its content differs, in the same {rows} rows", "행 수는 {rows}행으로 같음"],
  [
    "{file}: its period starts in {days} days. Check the date in its name",
    "{file}: {days}일 뒤의 날짜입니다. 파일 이름을 확인하세요.",
  ],
  ["{file}: the files of {feed} are named {pattern}", "{file}: {feed} 파일의 이름은 {pattern} 형식이어야 합니다."],
  ["it has no header with these columns: {names}", "다음 열이 있는 제목 행이 없습니다: {names}"],
  ["it has a header and no rows", "제목 행만 있고 데이터가 없습니다."],
  ["it has a header and no products", "제목 행만 있고 상품이 없습니다."],
  ["it is empty", "파일이 비어 있습니다."],
  [
    "no column holds the brand: {rest}",
    "브랜드 열을 찾지 못했습니다. 열을 고르거나 공통 브랜드를 입력하세요.",
    "No column holds the brand. Choose one, or give all products one brand.",
  ],
  [
    "no column holds the {fields}: {rest}",
    "{fields} 열을 찾지 못했습니다. 열을 직접 골라 주세요.",
    "No column holds the {fields}. Choose one.",
  ],
  [
    "the {fields} may be under {headers}, so none was taken. {rest}",
    "{fields} 열이 여러 개입니다({headers}). 하나를 골라 주세요.",
    "The {fields} may be under {headers}. Choose one.",
  ],
  [
    "it is not {encoding} text. Save it as UTF-8{rest}",
    "{encoding} 파일이 아닙니다. 한글 엑셀에서 저장한 CSV라면 인코딩을 CP949로 바꿔 주세요.",
    "It is not {encoding} text. For a CSV file from Korean Excel, choose the encoding CP949.",
  ],
  [
    "a .{format} file cannot be read: save it as .xlsx or CSV",
    ".{format} 파일은 읽을 수 없습니다. .xlsx나 CSV로 저장해 주세요.",
  ],
  ["it is not a readable .xlsx file: {cause}", "읽을 수 없는 .xlsx 파일입니다({cause})."],
  ["a quotation mark is never closed", "따옴표가 닫히지 않았습니다."],
  ["these have no {fields}, so a batch will reject them: {places}", "{fields} 값이 없어 배치에서 제외됩니다: {places}"],
  ["the sheet {sheet}: it is hidden", "{sheet} 시트: 숨겨진 시트입니다."],
  ["the sheet {sheet}: it has no header that is known", "{sheet} 시트: 제목 행을 찾지 못했습니다."],
  ["{why} is no product: {cells}", "{why}: 상품이 아닙니다({cells})."],
  ["{why} has beside the table: {cells}", "{why}: 표 밖의 내용입니다({cells})."],
  [
    "{why} has ingredients and no name, so they were added to the product above",
    "{why}: 상품명이 없어 위 상품의 전성분에 이어 붙였습니다.",
  ],
  ["row {row} of the sheet {sheet}: {why}", "{sheet} 시트 {row}행: {why}"],
  ["row {row} of the sheet {sheet}", "{sheet} 시트 {row}행"],
  ["line {line}: {why}", "{line}행: {why}"],
  ["line {line}", "{line}행"],
  ["{file}.csv: {why}", "{file}.csv: {why}"],
  ["{file}.xlsx: {why}", "{file}.xlsx: {why}"],
  ["{file}.json: {why}", "{file}.json: {why}"],
];
