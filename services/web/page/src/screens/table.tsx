import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Release, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { Glyph, looks, State, stateInWords } from "../parts/standing";
import { Empty } from "../parts/states";
import { When } from "../parts/text";
import { href, route, setQuery } from "../route";
import { useStore } from "../store";

type Order = (a: Release, b: Release) => number;

const { compare } = new Intl.Collator("en", { numeric: true });

const paddedNames = new WeakMap<Release, string>();

/** As compare would, for names. Each change sorts every row, and compare is too slow for thousands. */
function byName(a: Release, b: Release): number {
  const padded = (release: Release): string => {
    const name = paddedNames.get(release) ?? release.name.replace(/\d+/g, (digits) => digits.padStart(10, "0"));
    if (!paddedNames.has(release)) paddedNames.set(release, name);
    return name;
  };
  return padded(a) < padded(b) ? -1 : 1;
}

const columns: { key: string; title: string; order: Order }[] = [
  { key: "name", title: "Name", order: byName },
  { key: "state", title: "State", order: (a, b) => a.standing - b.standing },
  { key: "namespace", title: "Namespace", order: (a, b) => compare(a.namespace, b.namespace) },
  { key: "chart", title: "Chart", order: (a, b) => compare(`${a.chart} ${a.version}`, `${b.chart} ${b.version}`) },
  { key: "message", title: "Message", order: (a, b) => compare(a.message, b.message) },
  { key: "since", title: "Since", order: (a, b) => Number((b.since?.seconds ?? 0n) - (a.since?.seconds ?? 0n)) },
];

/** The rows that the address asks for. A sort that begins with a minus is reversed. */
function select(releases: Release[], query: URLSearchParams): Release[] {
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const [state, namespace, sort] = [query.get("state"), query.get("namespace"), query.get("sort") ?? "state"];
  const order = columns.find(({ key }) => key === sort.replace(/^-/, ""))?.order ?? (() => 0);
  const found = (r: Release): boolean => {
    const text = [r.name, r.namespace, r.chart, r.version, r.state, stateInWords(r), r.message, r.source].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return releases
    .filter(
      (r) => (!state || looks[r.standing].key === state) && (!namespace || r.namespace === namespace) && (words.length === 0 || found(r)),
    )
    .sort((a, b) => (sort.startsWith("-") ? -1 : 1) * order(a, b) || byName(a, b));
}

/** Rows beyond the window that are drawn too, so that the Tab key has somewhere to go. */
const margin = 12;

/** Up to this many rows are all drawn, so that the browser's own search finds them. */
const drawnWhole = 300;

/** The rows of a table's body that are in or near the window. All have the height that the styles give. */
function useVisibleRows(body: RefObject<HTMLElement | null>): { from: number; to: number; height: number } {
  const [rows, setRows] = useState({ from: 0, to: 2 * margin, height: 44 });
  useLayoutEffect(() => {
    const measure = (): void => {
      if (!body.current) return;
      const height = Number.parseFloat(getComputedStyle(body.current).getPropertyValue("--row"));
      const above = Math.floor(-body.current.getBoundingClientRect().top / height);
      const now = { from: Math.max(above - margin, 0), to: Math.max(above + Math.ceil(innerHeight / height), 0) + margin, height };
      setRows((before) => (before.from === now.from && before.to === now.to && before.height === height ? before : now));
    };
    measure();
    const listening = new AbortController();
    for (const event of ["scroll", "resize"]) addEventListener(event, measure, { passive: true, signal: listening.signal });
    return () => listening.abort();
  });
  return rows;
}

export function ReleaseTable({ releases, counts }: { releases: Release[]; counts: Map<Standing, number> }): JSX.Element {
  const { query } = useStore(route);
  const rows = useMemo(() => select(releases, query), [releases, query]);
  const body = useRef<HTMLTableSectionElement>(null);
  const near = useVisibleRows(body);
  const visible = rows.length <= drawnWhole ? { ...near, from: 0, to: rows.length } : near;
  const from = Math.min(visible.from, Math.max(rows.length - margin, 0));
  const sort = query.get("sort") ?? "state";
  return (
    <section class="card" aria-label="Releases">
      <Filters releases={releases} counts={counts} query={query} />
      <table class="releases" aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ key, title }) => (
              <th key={key} class={`of-${key}`} aria-sort={sort === key ? "ascending" : sort === `-${key}` ? "descending" : undefined}>
                <button type="button" onClick={() => setQuery({ sort: sort === key ? `-${key}` : key })}>
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body} style={{ height: `${rows.length * visible.height}px`, paddingTop: `${from * visible.height}px` }}>
          {rows.slice(from, visible.to).map((r, i) => (
            <tr key={r.name} aria-rowindex={from + i + 2}>
              <td class="of-name">
                <a href={href("releases", r.name)}>{r.name}</a>
              </td>
              <td class="of-state">
                <State of={r} />
              </td>
              <td class="of-namespace">{r.namespace}</td>
              <td class="of-chart">
                {r.chart} <span class="dim">{r.version}</span>
              </td>
              <td class="of-message" title={r.message}>
                {r.message}
              </td>
              <td class="of-since">
                <When time={r.since} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && (
        <Empty>
          No release matches. <a href={href()}>Show all</a>
        </Empty>
      )}
    </section>
  );
}

function Filters({ releases, counts, query }: { releases: Release[]; counts: Map<Standing, number>; query: URLSearchParams }): JSX.Element {
  const [state, namespace] = [query.get("state") ?? "", query.get("namespace") ?? ""];
  const namespaces = useMemo(
    () => [...new Set([namespace, ...releases.map((r) => r.namespace)])].filter(Boolean).sort(compare),
    [releases, namespace],
  );
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      search.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <search class="filters">
      <div class="row chips">
        <button type="button" aria-pressed={state === ""} onClick={() => setQuery({ state: "" })}>
          All <b>{releases.length.toLocaleString("en")}</b>
        </button>
        {[...counts].map(([standing, n]) => {
          const { key, label } = looks[standing];
          return (
            (n > 0 || state === key) && (
              <button key={key} type="button" aria-pressed={state === key} onClick={() => setQuery({ state: state === key ? "" : key })}>
                <Glyph standing={standing} />
                {label} <b>{n.toLocaleString("en")}</b>
              </button>
            )
          );
        })}
      </div>
      <div class="row">
        <select aria-label="Namespace" value={namespace} onChange={(event) => setQuery({ namespace: event.currentTarget.value })}>
          <option value="">All namespaces</option>
          {namespaces.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          ref={search}
          type="search"
          aria-label="Search releases"
          aria-keyshortcuts="/"
          placeholder="Search  /"
          value={query.get("q") ?? ""}
          onInput={(event) => setQuery({ q: event.currentTarget.value })}
        />
      </div>
    </search>
  );
}
