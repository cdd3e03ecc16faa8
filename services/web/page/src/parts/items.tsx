import type { ComponentChildren, JSX } from "preact";
import { type Cause, type Condition, type Fact, type FileError, type Item, type Section, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { platform } from "../live";
import { href } from "../route";
import { Glyph, State } from "./standing";
import { Empty, Loading, Unreadable, useFirst } from "./states";
import { Advice, Message, When } from "./text";

export function Card({ title, aside, children }: { title: string; aside?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <span class="dim">{aside}</span>}
      </header>
      {children}
    </section>
  );
}

export function Facts({ facts, children }: { facts: Fact[]; children?: ComponentChildren }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(({ label, text, time }) => (
        <div key={label + text}>
          <dt>{label}</dt>
          <dd>
            {text}
            {text && time && ", "}
            <When time={time} />
          </dd>
        </div>
      ))}
      {children}
    </dl>
  );
}

export function FileErrors({ errors }: { errors: FileError[] }): JSX.Element | null {
  if (errors.length === 0) return null;
  return (
    <ul class="mistakes" aria-label="Mistakes">
      {errors.map(({ file, line, message }) => (
        <li key={file + line + message}>
          {file && <code>{line > 0 ? `${file}:${line}` : file}</code>} <Message text={message} />
        </li>
      ))}
    </ul>
  );
}

interface ItemsProps {
  items: Item[];
  empty: ComponentChildren;
  link?: (item: Item) => string;
}

export function Items({ items, empty, link }: ItemsProps): JSX.Element {
  const [first, more] = useFirst(items, 30);
  if (items.length === 0) return <Empty>{empty}</Empty>;
  return (
    <>
      <ul class="items">
        {first.map((item) => (
          <li key={`${item.namespace}/${item.name}`}>
            <div class="identity">
              <h3>{link ? <a href={link(item)}>{item.name}</a> : item.name}</h3>
              {item.namespace && <span class="dim">in {item.namespace}</span>}
              {item.state && <State of={item} />}
            </div>
            <div class="stack tight">
              {item.message && (item.standing !== Standing.READY || item.facts.length === 0) && (
                <p>
                  <Message text={item.message} />
                </p>
              )}
              <FileErrors errors={item.errors} />
              {item.facts.length > 0 && <Facts facts={item.facts} />}
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

type SectionProps = Omit<ItemsProps, "items"> & { title: string; about: string; section: Section | undefined };

/** The objects of one kind, or why they cannot be shown. */
export function SectionCard({ title, about, section, ...rest }: SectionProps): JSX.Element {
  return (
    <Card title={title} aside={about}>
      {!section && <Loading />}
      {section?.problem && <Unreadable {...section.problem} />}
      {section && (!section.problem || section.items.length > 0) && <Items items={section.items} {...rest} />}
    </Card>
  );
}

export function Conditions({ conditions }: { conditions: Condition[] }): JSX.Element {
  return (
    <Card title="Conditions">
      {conditions.length === 0 && <Empty>No service has looked at it yet.</Empty>}
      <ul class="conditions">
        {conditions.map((c) => (
          <li key={c.type}>
            <strong>{c.type}</strong>
            <span class={c.status === "True" ? "dim" : "emphasis"}>{c.status}</span>
            <span>
              <Message text={c.message} />
              <small>{c.reason}</small>
            </span>
            <When time={c.since} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function adviceOf(cause: Cause): string[] {
  return [...cause.because.flatMap(adviceOf), cause.advice].filter(Boolean);
}

/** The chain of `wheelhouse why`. about is the release whose screen this is, if it is one's. */
export function Why({ cause, about, standing }: { cause: Cause; about?: string; standing: Standing }): JSX.Element {
  const advice = adviceOf(cause);
  return (
    <Card title={standing === Standing.READY ? "State" : "Why"}>
      <ul class="chain">
        <Link cause={cause} above={about ?? cause.release} standing={standing} />
      </ul>
      {advice.length > 0 && (
        <footer>
          <h3>What to do</h3>
          <Advice lines={advice} />
        </footer>
      )}
    </Card>
  );
}

function Link({ cause, above, standing }: { cause: Cause; above: string; standing?: Standing }): JSX.Element {
  const release = platform.value.releases.get(cause.release);
  const other = release && cause.release !== above && cause.message.startsWith(`${cause.release} `);
  const shown = standing ?? (other ? release.standing : undefined);
  return (
    <li class={cause.because.length === 0 && cause.advice && standing === undefined ? "root" : undefined}>
      <p>
        {shown !== undefined && <Glyph standing={shown} />}
        <span>
          {other && <a href={href("releases", cause.release)}>{cause.release}</a>}
          <Message text={other ? cause.message.slice(cause.release.length) : cause.message} />
          {cause.commit && <small>Last changed by the commit {cause.commit}</small>}
        </span>
      </p>
      {cause.because.length > 0 && (
        <ul>
          {cause.because.map((deeper) => (
            <Link key={deeper.message} cause={deeper} above={cause.release} />
          ))}
        </ul>
      )}
    </li>
  );
}
