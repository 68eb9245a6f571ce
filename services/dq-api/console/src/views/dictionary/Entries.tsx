// The stored dictionaries: their files, and their entries to edit.

import type { VNode } from "preact";
import type { Values } from "../../address";
import { save, textOf } from "../../api/files";
import { type Reply, useRead } from "../../api/reads";
import { write } from "../../api/writes";
import { t } from "../../language/language";
import { dictionaryName } from "../../language/words";
import { Action, type Preview } from "../../parts/Action";
import { Field, Filters } from "../../parts/forms";
import { Loaded } from "../../parts/Loaded";
import { Card } from "../../parts/layout";
import { Table } from "../../parts/Table";
import { previewOf } from "./effects";
import { AuthorField, Frame, useIsEditable } from "./Frame";
import { type Entry, edited, entriesOf, meaningOf } from "./files";

type Files = Reply<"dictionaries">["files"];

interface Row {
  file: string;
  entry: Entry;
}

export function Entries({ values: { words = "" } }: { values: Values }): VNode {
  const query = useRead("dictionaries");
  return (
    <Frame title={t("Dictionary", "사전")}>
      <Filters>
        <Field label={t("Text or ingredient", "표기, 성분명")} name="words" value={words} />
      </Filters>
      <Loaded query={query}>
        {({ files }) => (
          <>
            <Card>
              <EntryTable files={files} words={words.toLowerCase()} />
            </Card>
            <Card title={t("The JSON files", "JSON 파일")}>
              <div class="buttons start">
                {files.map(({ name, content }) => (
                  <button
                    key={name}
                    type="button"
                    class="second"
                    title={dictionaryName(name)}
                    onClick={() => save(name, new Blob([textOf(content)]))}
                  >
                    {name}
                  </button>
                ))}
              </div>
            </Card>
          </>
        )}
      </Loaded>
    </Frame>
  );
}

function EntryTable({ files, words }: { files: Files; words: string }): VNode {
  const isEditable = useIsEditable();
  const rows = files
    .flatMap((file) =>
      entriesOf(file)
        .toReversed()
        .map((entry) => ({ file: file.name, entry })),
    )
    .filter(({ entry }) => `${entry.raw}\n${meaningOf(entry)}`.toLowerCase().includes(words));
  return (
    <Table
      name={t("Entries", "등록 항목")}
      rows={rows}
      empty={
        words ? undefined : t("The dictionaries have no entries of your own yet.", "아직 직접 등록한 항목이 없습니다.")
      }
      columns={[
        { title: t("Text", "표기"), value: ({ entry }) => entry.raw },
        { title: t("Is read as", "바꿔 읽을 이름"), value: ({ entry }) => meaningOf(entry) },
        { title: t("Dictionary", "사전"), value: ({ file }) => dictionaryName(file) },
        {
          title: t("Action", "작업"),
          fileOnly: !isEditable,
          cell: (row) => <Edit key={row.file + row.entry.raw} {...row} />,
        },
      ]}
    />
  );
}

function Edit({ file, entry }: Row): VNode {
  const preview = async (meaning: string | null, values: Values): Promise<Preview> => {
    const plan = await write("plan", { files: [await edited(file, entry, meaning)] });
    // The file is fetched anew, so that what others have added since the preview stays.
    return previewOf(plan, values, async (terms) =>
      write("sync", { files: [await edited(file, entry, meaning)], ...terms }),
    );
  };
  return (
    <div class="buttons start">
      <Action
        label={t("Edit", "수정")}
        title={t(`Edit “${entry.raw}”`, `‘${entry.raw}’ 수정`)}
        preview={(values) => preview(values.meaning ?? "", values)}
      >
        <Field label={t("Is read as", "바꿔 읽을 이름")} name="meaning" placeholder={meaningOf(entry)} required />
        <AuthorField />
      </Action>
      <Action
        label={t("Remove", "삭제")}
        title={t(`Remove “${entry.raw}”`, `‘${entry.raw}’ 삭제`)}
        preview={(values) => preview(null, values)}
      >
        <AuthorField />
      </Action>
    </div>
  );
}
