import { useMutation } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { valuesOf } from "../address";
import { storeToken } from "../api/http";
import { read, refresh } from "../api/reads";
import { t } from "../language/language";
import { Field, Form } from "../parts/forms";
import { Failure } from "../parts/Loaded";
import { Card, Soft, Title } from "../parts/layout";

export function SignIn(): VNode {
  const signIn = useMutation({
    mutationFn: (token: string) => {
      storeToken(token);
      return read("access");
    },
    onSuccess: refresh,
  });
  return (
    <>
      <Title>{t("Sign in", "로그인")}</Title>
      <Card>
        <Form onSubmit={(form) => signIn.mutate(valuesOf(form).token ?? "")}>
          <Field label={t("Token", "토큰")} name="token" type="password" required />
          <button type="submit">{t("Go on", "확인")}</button>
        </Form>
        {signIn.error && <Failure error={signIn.error} />}
        <Soft>
          {t(
            "A read token lets you look, and a write token lets you act. It is kept until this tab closes.",
            "읽기 토큰으로는 조회만, 쓰기 토큰으로는 변경도 할 수 있습니다. 토큰은 이 탭을 닫을 때까지만 보관됩니다.",
          )}
        </Soft>
      </Card>
    </>
  );
}
