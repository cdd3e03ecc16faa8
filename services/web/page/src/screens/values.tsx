import type { JSX } from "preact";
import { server } from "../api";
import { useCall } from "../call";
import type { Value } from "../gen/wheelhouse/api/v1/api_pb";
import type { Release } from "../gen/wheelhouse/web/v1/web_pb";
import { Answered, Empty, useFirst } from "../parts/states";
import { route, setQuery } from "../route";
import { useStore } from "../store";

const isDefault = (value: Value): boolean => value.layer.startsWith("chart ");

export function Values({ release }: { release: Release }): JSX.Element {
  const answer = useCall((options) => server.listValues({ name: release.name }, options), { on: release.resourceVersion });
  const search = useStore(route).query.get("q") ?? "";
  const found = (answer.data?.values ?? [])
    .filter((v) => `${v.path} ${v.json} ${v.layer}`.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => Number(isDefault(a)) - Number(isDefault(b)));
  const [first, more] = useFirst(found, 200);
  return (
    <Answered answer={answer} loading="Asking the executor">
      {() => (
        <section class="card" aria-label="Values">
          <header>
            <div>
              <h2>Values</h2>
              <span class="dim">The chart's own defaults come last. Values that come from Secrets show as ***</span>
            </div>
            <input
              type="search"
              aria-label="Search values"
              placeholder="Search"
              value={search}
              onInput={(event) => setQuery({ q: event.currentTarget.value })}
            />
          </header>
          {found.length === 0 ? (
            <Empty>{search ? "No value matches." : "This release has no values."}</Empty>
          ) : (
            <table class="values">
              <thead>
                <tr>
                  <th>Path</th>
                  <th>Value</th>
                  <th>Set by</th>
                </tr>
              </thead>
              <tbody>
                {first.map((value) => (
                  <Row key={value.path} value={value} />
                ))}
              </tbody>
            </table>
          )}
          {more}
        </section>
      )}
    </Answered>
  );
}

function Row({ value }: { value: Value }): JSX.Element {
  const earlier = value.history.slice(0, -1).reverse();
  return (
    <tr>
      <td class="mono">{value.path}</td>
      <td>
        <span class="mono">{value.json || <em>removed</em>}</span>
        {earlier.map(({ layer, json }) => (
          <small key={layer}>
            {json ? <s class="mono">{json}</s> : "removed"} in {layer}
          </small>
        ))}
      </td>
      <td>{isDefault(value) ? <span class="dim">{value.layer}</span> : <span class="tag change">{value.layer}</span>}</td>
    </tr>
  );
}
