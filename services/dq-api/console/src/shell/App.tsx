import { useIsFetching } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { type Address, href } from "../address";
import { useAccess } from "../api/access";
import { ApiError } from "../api/http";
import { type Language, language, setLanguage, t } from "../language/language";
import { Failure, Loading } from "../parts/Loaded";
import { Card, Empty, Title } from "../parts/layout";
import { Header } from "./Header";
import { SignIn } from "./SignIn";
import { menuItemOf } from "./views";
import { Arrival, useVisit } from "./visits";

export function App(): VNode {
  const [shown, setShown] = useState(language);
  const visit = useVisit();
  const access = useAccess();
  useLayoutEffect(() => {
    document.documentElement.lang = shown;
  }, [shown]);
  const switchTo = (next: Language) => {
    setLanguage(next);
    setShown(next);
  };

  let content = <View key={`${visit.id} ${location.hash}`} {...visit} />;
  if (access.error instanceof ApiError && access.error.status === 401) {
    content = <SignIn />;
  } else if (!access.isFetched) {
    content = <Loading />;
  }
  return (
    <>
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        {t("Skip to the content", "본문 바로가기")}
      </button>
      <Header address={visit} team={access.data?.team} onLanguage={switchTo} />
      <Main>{content}</Main>
      <Arrival id={visit.id} />
    </>
  );
}

function Main({ children }: { children: VNode }): VNode {
  const isBusy = useIsFetching() > 0;
  return (
    <main tabIndex={-1} aria-busy={isBusy}>
      {children}
    </main>
  );
}

function View({ view, values }: Address): VNode {
  const [fault, reset] = useErrorBoundary(reportError);
  const Shown = menuItemOf(view)?.views[view];
  if (fault) {
    return <Failure error={fault} retry={reset} />;
  }
  if (Shown) {
    return <Shown values={values} />;
  }
  return (
    <>
      <Title>{t("There is no such page", "없는 페이지입니다")}</Title>
      <Card>
        <Empty>
          <a href={href("")}>{t("Go to the batches", "배치 목록으로 가기")}</a>
        </Empty>
      </Card>
    </>
  );
}
