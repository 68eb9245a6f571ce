// The small things that every page is made of.

import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { here, href, type Values } from "../address";
import { said } from "../language/said";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

interface Parent {
  children?: ComponentChildren;
}

export function Title({ children }: { children: string }): VNode {
  useEffect(() => {
    document.title = `${children} · seongbun`;
  }, [children]);
  return <h1>{children}</h1>;
}

export function Card({ title, children }: Parent & { title?: ComponentChildren }): VNode {
  return (
    <section class="card">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}

export function Tag({ tone = "plain", children }: Parent & { tone?: Tone }): VNode {
  return <span class={`tag ${tone}`}>{children}</span>;
}

export function Soft({ children }: Parent): VNode {
  return <div class="soft">{children}</div>;
}

export function Empty({ children }: Parent): VNode {
  return <div class="empty">{children}</div>;
}

export function Notice({ tone = "warn", children }: Parent & { tone?: Tone }): VNode {
  return <div class={`notice ${tone}`}>{children}</div>;
}

/** Messages of the services. */
export function Notes({ notes = [], tone }: { notes?: string[]; tone?: Tone }): VNode | null {
  if (notes.length === 0) {
    return null;
  }
  return (
    <Notice tone={tone}>
      {notes.map((note) => (
        <p key={note}>{said(note)}</p>
      ))}
    </Notice>
  );
}

export function Link({ to, values, children }: Parent & { to: string; values?: Values }): VNode {
  return <a href={href(to, values)}>{children}</a>;
}

/** Each is a label with its value. One with no value is left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: [view: string, title: string][] }): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(([view, title]) => (
        <a key={view} href={href(view)} aria-current={view === here().view ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}
