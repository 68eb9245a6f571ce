import type { VNode } from "preact";
import { type Address, go, href, valuesOf } from "../address";
import { forgetToken } from "../api/http";
import { type Language, language, t } from "../language/language";
import { Form } from "../parts/forms";
import { MENU, menuItemOf } from "./views";

interface Props {
  address: Address;
  /** That of the token, if there is one. */
  team: string | undefined;
  onLanguage: (language: Language) => void;
}

function signOut(): void {
  forgetToken();
  location.reload();
}

export function Header({ address, team, onLanguage }: Props): VNode {
  const other = language === "ko" ? "en" : "ko";
  const words = address.view === "search" ? address.values.words : "";
  return (
    <header class="top">
      <div class="bar">
        <a class="name" href={href("")}>
          seongbun <span lang="ko">성분</span>
        </a>
        <search>
          <Form onSubmit={(form) => go(href("search", valuesOf(form)))}>
            <input
              key={words}
              type="search"
              name="words"
              required
              defaultValue={words}
              aria-label={t("Search every batch", "전체 검색")}
              placeholder={t("Name, brand, number or category", "상품명, 브랜드, 상품번호, 카테고리")}
            />
          </Form>
        </search>
        {team && (
          <button type="button" class="quiet" onClick={signOut}>
            {team} · {t("Sign out", "로그아웃")}
          </button>
        )}
        <button type="button" class="quiet" lang={other} onClick={() => onLanguage(other)}>
          {t("한국어", "English")}
        </button>
      </div>
      <nav aria-label={t("Menu", "메뉴")}>
        {MENU.map((item) => (
          <a
            key={item.title[0]}
            href={href(Object.keys(item.views)[0] ?? "")}
            aria-current={item === menuItemOf(address.view) ? "page" : undefined}
          >
            {t(...item.title)}
          </a>
        ))}
      </nav>
    </header>
  );
}
