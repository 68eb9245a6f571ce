// Who changed the reference data, when and how, and the way back.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { read, useRead } from "../../api/reads";
import type { reference } from "../../api/types";
import { write } from "../../api/writes";
import { moment } from "../../language/format";
import { t } from "../../language/language";
import { said, saidEach } from "../../language/said";
import { Action } from "../../parts/Action";
import { Loaded } from "../../parts/Loaded";
import { Card, Notice, Soft } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { previewOf } from "./effects";
import { AuthorField, Frame, useIsEditable } from "./Frame";

const CHANGES = 2000;

export function History(): VNode {
  const query = useRead("reference-changes", { limit: CHANGES });
  const isEditable = useIsEditable();
  return (
    <Frame title={t("Dictionary", "사전")}>
      <Card>
        <Loaded query={query}>
          {({ changes }) => (
            <Table
              name={t("History", "변경 이력")}
              rows={changes}
              empty={t("Nothing has been changed yet.", "아직 변경 이력이 없습니다.")}
              columns={[
                {
                  title: t("Change", "변경 내용"),
                  value: (change) => said(change.action),
                  cell: (change) => (
                    <>
                      {change.number}. {said(change.action)}
                      <Soft>{saidEach(change.effect)}</Soft>
                    </>
                  ),
                },
                { title: t("Effect", "영향"), value: (change) => saidEach(change.effect), fileOnly: true },
                { title: t("Who", "작업자"), value: (change) => change.author },
                {
                  title: t("When", "일시"),
                  value: (change) => change.changed_at,
                  cell: (change) => moment(change.changed_at),
                },
                {
                  title: t("Action", "작업"),
                  fileOnly: !isEditable,
                  cell: (change) => <Undo key={change.number} change={change} />,
                },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Frame>
  );
}

function Undo({ change }: { change: reference.ReferenceChange }): VNode {
  const to = change.number - 1;
  const preview = async (values: Values) => {
    const [{ effect }, { changes }] = await Promise.all([
      write("revert", { to, dry_run: true }),
      read("reference-changes", { limit: 1 }),
    ]);
    const later = (changes[0]?.number ?? change.number) - change.number;
    const intro = later > 0 && (
      <Notice>
        {t(`The changes after it are undone too: ${later}.`, `이후의 변경 ${later}건도 함께 취소됩니다.`)}
      </Notice>
    );
    return previewOf({ effect, intro }, values, (terms) => write("revert", { to, ...terms }));
  };
  return (
    <Action
      label={t("Undo", "되돌리기")}
      title={t(`Undo: ${said(change.action)}`, `되돌리기: ${said(change.action)}`)}
      preview={preview}
    >
      <AuthorField />
    </Action>
  );
}
