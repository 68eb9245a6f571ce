// What the dictionary's pages share.

import type { ComponentChildren, VNode } from "preact";
import { useRead } from "../../api/reads";
import { t } from "../../language/language";
import { WhyOff } from "../../parts/Action";
import { Field } from "../../parts/forms";
import { Failure } from "../../parts/Loaded";
import { Link, Notice, Tabs, Title } from "../../parts/layout";
import { author } from "../../settings";

/** Not while a folder is the source of truth, or while that is not known. */
export function useIsEditable(): boolean {
  return useRead("status").data?.syncs_dictionary_folder === false;
}

export function Frame({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const status = useRead("status");
  return (
    <>
      <Title>{title}</Title>
      <Tabs
        label={t("The dictionary", "사전 메뉴")}
        tabs={[
          ["dictionary", t("Suggestions", "추천 항목")],
          ["entries", t("Entries", "등록 항목")],
          ["history", t("History", "변경 이력")],
        ]}
      />
      {status.error && <Failure error={status.error} />}
      {status.data?.syncs_dictionary_folder ? (
        <Notice tone="info">
          {t(
            "A folder of files is the source of truth here: each batch would undo a change made on this page. Change the files there. ",
            "이 서버는 사전 폴더의 파일을 기준으로 삼기 때문에, 여기서 바꿔도 다음 배치에서 되돌아갑니다. 폴더의 파일을 수정하세요. ",
          )}
          <Link to="entries">{t("Download the files", "사전 파일 내려받기")}</Link>
        </Notice>
      ) : (
        <WhyOff />
      )}
      {children}
    </>
  );
}

export function AuthorField(): VNode {
  return (
    <Field
      label={t("Your name, for the history", "작업자 이름(이력에 남습니다)")}
      name="author"
      value={author.get()}
      required
    />
  );
}
