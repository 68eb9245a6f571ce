// The user's own file: its columns are confirmed, and then it is checked or imported.

import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import sampleCrawl from "../../../../../../data/samples/20260305.jsonl";
import type { Values } from "../../address";
import { toBase64 } from "../../api/files";
import { ApiError } from "../../api/http";
import { read } from "../../api/reads";
import type { pages } from "../../api/types";
import { t } from "../../language/language";
import { WhyOff } from "../../parts/Action";
import { Choice } from "../../parts/forms";
import { Loaded } from "../../parts/Loaded";
import { Card, Notice, Title } from "../../parts/layout";
import { Checked } from "./Checked";
import { Columns, type Mapping } from "./Columns";
import { Import, type Sent } from "./Import";

/** In base64, a larger one would not fit in a request. */
const MOST_MEGABYTES = 45;
const SAMPLE = new File([sampleCrawl], "sample.jsonl");

interface Chosen {
  file: File;
  /** Tells two choices of one file apart. */
  id: number;
}

export function Upload({ values }: { values: Values }): VNode {
  const [chosen, setChosen] = useState<Chosen | undefined>(values.sample ? { file: SAMPLE, id: 0 } : undefined);
  return (
    <>
      <Title>{t("Your file", "파일 올리기")}</Title>
      <Drop name={chosen?.file.name} onFile={(file) => setChosen({ file, id: Date.now() })} />
      {chosen?.file === SAMPLE && (
        <Notice tone="info">
          {t(
            "This is a sample crawl. Its brands and products are invented.",
            "가상의 브랜드와 상품으로 만든 샘플입니다.",
          )}
        </Notice>
      )}
      {chosen && <Opened key={chosen.id} {...chosen} />}
    </>
  );
}

function Drop({ name, onFile }: { name: string | undefined; onFile: (file: File) => void }): VNode {
  const take = (files: FileList | null | undefined) => files?.[0] && onFile(files[0]);
  return (
    <label
      class="drop"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        take(event.dataTransfer?.files);
      }}
    >
      <strong>
        {name ?? t("Drop a spreadsheet here, or choose one", "파일을 여기에 끌어다 놓거나 눌러서 고르세요")}
      </strong>
      <span>
        {t(
          "Excel (.xlsx), CSV or JSON, with a column of ingredient lists. Nothing is stored until you import it.",
          "전성분 열이 있는 엑셀(.xlsx), CSV, JSON 파일. 가져오기를 하기 전에는 아무것도 저장되지 않습니다.",
        )}
      </span>
      <input
        type="file"
        accept=".xlsx,.csv,.tsv,.txt,.json,.jsonl"
        onChange={(event) => {
          take(event.currentTarget.files);
          event.currentTarget.value = "";
        }}
      />
    </label>
  );
}

async function open(file: File, encoding: string, columns: Mapping): Promise<[Sent, pages.LabelSheet]> {
  if (file.size > MOST_MEGABYTES * 2 ** 20) {
    throw new ApiError(
      413,
      t(
        `The file is over ${MOST_MEGABYTES} MB. Split it.`,
        `파일이 ${MOST_MEGABYTES}MB를 넘습니다. 나누어 올려 주세요.`,
      ),
    );
  }
  const sent = { file: { name: file.name, content: await toBase64(file), encoding }, columns };
  return [sent, await read("sheet", sent)];
}

function Opened({ file, id }: Chosen): VNode {
  const [encoding, setEncoding] = useState("");
  const [mapping, setMapping] = useState<Mapping>({});
  const key = ["sheet", id, encoding, mapping];
  const query = useQuery({
    queryKey: key,
    queryFn: () => open(file, encoding, mapping),
    // The form stays while another choice of columns is tried.
    placeholderData: (earlier) => earlier,
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {([sent, sheet]) => (
        <>
          <Card title={t("1. Confirm the columns", "1. 열 확인")}>
            <Columns sheet={sheet} mapping={mapping} onChange={setMapping}>
              {!/\.xlsx$/i.test(file.name) && (
                <Choice
                  label={t("Encoding", "인코딩")}
                  name="encoding"
                  value={encoding}
                  options={[
                    ["", "UTF-8"],
                    ["cp949", t("CP949 (Korean Excel)", "CP949(한글 엑셀)")],
                  ]}
                  onChange={setEncoding}
                />
              )}
            </Columns>
          </Card>
          {sheet.tables.length > 0 && !query.isPlaceholderData && (
            <Card title={t("2. Check it, or import it", "2. 검사 또는 가져오기")}>
              <WhyOff />
              <Checked key={JSON.stringify(key)} name={file.name} tables={sheet.tables}>
                <Import sent={sent} />
              </Checked>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
