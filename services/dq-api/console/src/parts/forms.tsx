// Forms and their fields. A field holds its own value until its form is sent.

import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { changed, go, valuesOf } from "../address";
import { t } from "../language/language";

interface FormProps {
  onSubmit: (form: HTMLFormElement) => void;
  children: ComponentChildren;
}

export function Form({ onSubmit, children }: FormProps): VNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(event.currentTarget);
      }}
    >
      {children}
    </form>
  );
}

/** A form whose values go into this page's address. */
export function Filters({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="card">
      <Form onSubmit={(form) => go(changed(valuesOf(form)))}>
        {children}
        <button type="submit">{t("Show", "조회")}</button>
      </Form>
    </div>
  );
}

interface FieldProps {
  label: string;
  name: string;
  value?: string;
  required?: boolean;
  placeholder?: string;
}

export function Field({
  label,
  value,
  type = "text",
  suggestions = [],
  ...input
}: FieldProps & { type?: "text" | "number" | "date" | "password"; suggestions?: string[] }): VNode {
  const list = useId();
  return (
    <label>
      <span>{label}</span>
      <input
        {...input}
        type={type as "text"}
        step={type === "number" ? "any" : undefined}
        defaultValue={value}
        list={suggestions.length > 0 ? list : undefined}
      />
      {suggestions.length > 0 && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </label>
  );
}

export function Lines({ label, value, rows = 2, ...input }: FieldProps & { rows?: number }): VNode {
  const id = useId();
  return (
    <div class="field wide">
      <label for={id}>{label}</label>
      <textarea id={id} {...input} rows={rows} defaultValue={value} />
    </div>
  );
}

export type Option = [value: string, title: string];

interface ChoiceProps extends FieldProps {
  options: Option[];
  onChange?: (value: string) => void;
}

/** A value that is none of the options is added to them, so that the form shows what the page asks for. */
export function Choice({ label, value = "", options, onChange, ...select }: ChoiceProps): VNode {
  const id = useId();
  const isListed = value === "" || options.some(([option]) => option === value);
  const all: Option[] = isListed ? options : [[value, value], ...options];
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} {...select} onChange={(event) => onChange?.(event.currentTarget.value)}>
        {all.map(([option, title]) => (
          <option key={option} value={option} selected={option === value}>
            {title}
          </option>
        ))}
      </select>
    </div>
  );
}

export function withAll(values: string[], title: (value: string) => string = String): Option[] {
  return [["", t("All", "전체")], ...values.map((value): Option => [value, title(value)])];
}

export function Check({ label, value = "yes", checked, ...input }: FieldProps & { checked?: boolean }): VNode {
  return (
    <label class="check">
      <input {...input} type="checkbox" value={value} defaultChecked={checked} />
      {label}
    </label>
  );
}
