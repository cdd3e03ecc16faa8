import { Code } from "@connectrpc/connect";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { explain } from "../api";
import type { Answer } from "../call";
import { Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { Store, useStore } from "../store";
import { Glyph } from "./standing";
import { Sentence, When } from "./text";

export function Loading({ text = "Loading" }: { text?: string }): JSX.Element {
  return (
    <p class="loading" role="status">
      <Glyph standing={Standing.WORKING} />
      {text}
    </p>
  );
}

/** Takes the place of a whole screen. */
export function Blank({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="blank">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

interface NoticeProps {
  standing: Standing;
  title: ComponentChildren;
  children?: ComponentChildren;
  /** A button at its end. */
  action?: ComponentChildren;
}

export function Notice({ standing, title, children, action }: NoticeProps): JSX.Element {
  const tone = standing === Standing.FAILING ? "failing" : standing === Standing.NEEDS_APPROVAL ? "approval" : "paused";
  return (
    <div class={`notice ${tone}`} role="status">
      <Glyph standing={standing} />
      <div>
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

/** Says that something cannot be read, and whether that is for want of a right. */
export function Unreadable({ message, refused, again }: { message: string; refused: boolean; again?: () => void }): JSX.Element {
  const retry = again && (
    <button type="button" onClick={again}>
      Try again
    </button>
  );
  return (
    <Notice
      standing={refused ? Standing.UNSPECIFIED : Standing.FAILING}
      title={refused ? "You may not see this" : "This cannot be shown"}
      action={retry}
    >
      <Sentence text={message} />
    </Notice>
  );
}

interface AnsweredProps<T> {
  answer: Answer<T>;
  loading?: string;
  children: (data: T) => ComponentChildren;
}

/** Shows an answer, or that it is awaited, refused, failed or out of date. */
export function Answered<T>({ answer: { data, error, at, again }, loading, children }: AnsweredProps<T>): JSX.Element {
  if (data === undefined) {
    return error ? (
      <Unreadable message={explain(error)} refused={error.code === Code.PermissionDenied} again={again} />
    ) : (
      <Loading text={loading} />
    );
  }
  return (
    <>
      {error && (
        <Notice standing={Standing.NEEDS_APPROVAL} title="This may be out of date">
          It was read <When time={at} />. <Sentence text={explain(error)} />
        </Notice>
      )}
      {children(data)}
    </>
  );
}

/** Returns the first of a long list, and a button for the rest. */
export function useFirst<T>(all: T[], first: number): [T[], JSX.Element | false] {
  const [whole, setWhole] = useState(false);
  const cut = !whole && all.length > first;
  return [
    cut ? all.slice(0, first) : all,
    cut && (
      <button type="button" class="more" onClick={() => setWhole(true)}>
        Show all {all.length.toLocaleString("en")}
      </button>
    ),
  ];
}

/** What has just been done. */
export const toast = new Store<{ text: string } | undefined>(undefined);

export function Toast(): JSX.Element {
  const shown = useStore(toast);
  useEffect(() => {
    if (!shown) return;
    const timer = setTimeout(() => toast.set(undefined), 6000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" role="status">
      {shown && <p>{shown.text}</p>}
    </div>
  );
}
