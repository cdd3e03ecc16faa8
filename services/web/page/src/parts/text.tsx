import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Store, useStore } from "../store";

/** Splits at a pattern with one group, and shows what the group has matched as code. */
function withCode(text: string, pattern: RegExp): JSX.Element {
  return <>{text.split(pattern).map((part, i) => (i % 2 === 1 ? <code key={part}>{part}</code> : part))}</>;
}

/** A message as the server wrote it, with its `commands` set apart. */
export function Message({ text }: { text: string }): JSX.Element {
  return withCode(text, /`([^`\n]+)`/);
}

const forbidden =
  /(?:\S+ (?:"[^"]*" )?is forbidden: )?User "([^"]*)" cannot (\w+) resource "([^"]*)" in API group "([^"]*)" (?:in the namespace "([^"]*)"|at the cluster scope)/;

/** Puts the right that is needed in place of Kubernetes' refusal. The user stays, since it may be the service's own account. */
export function withRightNeeded(text: string): string {
  return text.replace(forbidden, (_, user: string, verb: string, resource: string, group: string, namespace?: string) => {
    const where = namespace ? `in the namespace ${namespace}` : "across the cluster";
    return `${user} needs the right to ${verb} ${resource}${group && ` (${group})`} ${where}`;
  });
}

/** An error's text, which begins in lower case and has no full stop, as a sentence. */
export function Sentence({ text }: { text: string }): JSX.Element {
  const capital = withRightNeeded(text).replace(
    /^(the|this|there|you|your|no|an?)(?= )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
  return <Message text={/[.?!]$/.test(capital) ? capital : `${capital}.`} />;
}

/** Things to do, one to a line. A command follows a colon. */
export function Advice({ lines }: { lines: string[] }): JSX.Element {
  return (
    <ul class="advice">
      {[...new Set(lines.flatMap((text) => text.split("\n")))].filter(Boolean).map((line) => (
        <li key={line}>{withCode(line, /(?<=: )((?:wheelhouse|kubectl|helm) .*?)(?=\. [A-Z]|\.?$)/)}</li>
      ))}
    </ul>
  );
}

export function Command({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState("");
  return (
    <div class="command">
      <code>{text}</code>
      <button type="button" class="quiet" onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
        {copied === text ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

const tick = new Store(0);
setInterval(() => tick.set(tick.value + 1), 20_000);

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const units: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 365 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** How long ago, or how soon. The exact time is its title. */
export function When({ time }: { time: Timestamp | Date | undefined }): JSX.Element | null {
  useStore(tick);
  if (!time) return null;
  const date = time instanceof Date ? time : timestampDate(time);
  const seconds = (date.getTime() - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  const text = unit
    ? relative.format(Math.round(seconds / unit[1]), unit[0]).replace(".", "")
    : seconds > 5
      ? "within a minute"
      : "just now";
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {text}
    </time>
  );
}

export function count(n: number, one: string, many = `${one}s`): string {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}
