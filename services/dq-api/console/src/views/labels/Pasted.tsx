// Reads a label that the user pastes.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { go, href, type Values, valuesOf } from "../../address";
import { useRead } from "../../api/reads";
import { t } from "../../language/language";
import { Field, Form, Lines } from "../../parts/forms";
import { Loaded } from "../../parts/Loaded";
import { Card, Notice, Soft, Title } from "../../parts/layout";
import { avoidList, linesOf } from "../../settings";
import { MarkedUp } from "./MarkedUp";
import { Markets } from "./Markets";
import { pack, unpack } from "./packing";
import { Doubts, LabelAllergens, ReadFormulas } from "./Reading";

async function submit(form: HTMLFormElement): Promise<void> {
  const { text = "", title, brand } = valuesOf(form);
  go(href("label", { ...(await pack(text)), title, brand }));
}

export function Pasted({ values }: { values: Values }): VNode {
  const { title, brand, kept } = values;
  const unpacked = useQuery({ queryKey: ["label", values], queryFn: () => unpack(values) });
  return (
    <>
      <Title>{t("Read a label", "전성분 분석")}</Title>
      <Loaded query={unpacked}>
        {(text) => (
          <>
            {text === null && (
              <Notice>
                {t(
                  "This link does not hold its label. Paste the label here.",
                  "링크에 전성분이 들어 있지 않습니다. 직접 붙여 넣어 주세요.",
                )}
              </Notice>
            )}
            <Card>
              <Form onSubmit={submit}>
                <Lines
                  label={t("Paste a label, in Korean or English", "전성분을 붙여 넣으세요(한글, 영문)")}
                  name="text"
                  value={text ?? ""}
                  rows={5}
                  required
                />
                <Field label={t("Product's name (optional)", "상품명(선택)")} name="title" value={title} />
                <Field label={t("Brand (optional)", "브랜드(선택)")} name="brand" value={brand} />
                <button type="submit">{t("Read", "분석")}</button>
              </Form>
              {text && kept && (
                <Soft>
                  {t(
                    "This label is too long for a link. To share it, send its text.",
                    "전성분이 길어 링크에 담을 수 없습니다. 공유하려면 원문을 보내 주세요.",
                  )}
                </Soft>
              )}
            </Card>
            {text && <Result label={{ text, title, brand }} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function Result({ label }: { label: { text: string; title?: string; brand?: string } }): VNode {
  const query = useRead("normalize", { ...label, avoid: linesOf(avoidList.get()) });
  return (
    <Loaded query={query}>
      {(reading) => (
        <>
          <Card title={t("The reading", "분석 결과")}>
            <Doubts reading={reading} />
            <LabelAllergens reading={reading} />
            <MarkedUp text={label.text} reading={reading} />
            <Soft>
              {t(
                "Read with today's dictionary. A product's page shows what its batch read.",
                "현재 사전으로 분석했습니다. 상품 페이지에는 배치 당시의 분석 결과가 나옵니다.",
              )}
            </Soft>
          </Card>
          <ReadFormulas reading={reading} />
          <Card title={t("Market checks", "국가별 규제 확인")}>
            <Markets labels={[label]} isComplete={reading.complete} />
          </Card>
        </>
      )}
    </Loaded>
  );
}
