// An answer that is on its way, has failed, or is there.

import type { UseQueryResult } from "@tanstack/preact-query";
import type { ComponentChildren, VNode } from "preact";
import { ApiError } from "../api/http";
import { refresh } from "../api/reads";
import { t } from "../language/language";
import { said } from "../language/said";

interface Props<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ComponentChildren;
}

/** An older answer is not shown in place of one that has failed. */
export function Loaded<Data>({ query, children }: Props<Data>): ComponentChildren {
  if (query.isError) {
    return <Failure error={query.error} retry={refresh} />;
  }
  return query.isPending ? <Loading /> : children(query.data);
}

export function Loading(): VNode {
  return (
    <p class="loading" role="status">
      {t("Loading…", "불러오는 중…")}
    </p>
  );
}

function headline(status: number): string {
  switch (status) {
    case 0:
      return t(
        "The server does not answer. It may have stopped, or the network may be down.",
        "서버가 응답하지 않습니다. 서버가 꺼져 있거나 네트워크에 문제가 있을 수 있습니다.",
      );
    case 401:
      return t(
        "That token is not accepted. Check it, or ask for a new one.",
        "토큰이 올바르지 않습니다. 다시 확인하거나 새로 발급받으세요.",
      );
    case 403:
      return t("You may not do this.", "권한이 없습니다.");
    case 404:
      return t("There is nothing to show.", "찾을 수 없습니다.");
    case 409:
      return t("This cannot be done as things are.", "지금 상태에서는 진행할 수 없습니다.");
    case 413:
    case 422:
      return t("Check what you entered.", "입력한 내용을 확인해 주세요.");
    case 429:
      return t("The server is busy. Try again shortly.", "요청이 많습니다. 잠시 후 다시 시도해 주세요.");
    case 502:
    case 503:
    case 504:
      return t("A service that this needs is down.", "필요한 서비스에 연결할 수 없습니다.");
    default:
      return t("That did not work.", "오류가 발생했습니다.");
  }
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }): VNode {
  const status = error instanceof ApiError ? error.status : 500;
  const mayPass = ![403, 404, 413, 422].includes(status);
  return (
    <div class="notice bad" role="alert">
      <strong>{headline(status)}</strong>
      {error.message && status !== 401 && <p>{said(error.message)}</p>}
      {retry && mayPass && (
        <button type="button" class="second" onClick={retry}>
          {t("Try again", "다시 시도")}
        </button>
      )}
    </div>
  );
}
