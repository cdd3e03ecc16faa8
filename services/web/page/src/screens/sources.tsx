import { Code } from "@connectrpc/connect";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { server } from "../api";
import { useCall } from "../call";
import { type GetSourceResponse, type Item, Kind, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { platform } from "../live";
import { ActionBar, PlanToApprove } from "../parts/actions";
import { Card, Conditions, Facts, FileErrors, SectionCard, Why } from "../parts/items";
import { Glyph, State } from "../parts/standing";
import { Answered, Blank, Empty, useFirst } from "../parts/states";
import { count } from "../parts/text";
import { href } from "../route";
import { useStore } from "../store";

export function Sources(): JSX.Element {
  const { sections } = useStore(platform);
  return (
    <div class="stack">
      <h1>Sources and repositories</h1>
      <SectionCard
        title="Sources"
        about="Where the declarations come from"
        section={sections.get(Kind.SOURCE)}
        empty="There is no Source. With one, wheelhouse applies a Git repository or an OCI artifact."
        link={(item) => href("sources", item.name)}
      />
      <SectionCard
        title="Repositories"
        about="Where the charts come from"
        section={sections.get(Kind.REPOSITORY)}
        empty="There is no ShturvalRepoConfig."
      />
    </div>
  );
}

export function SourceScreen({ name }: { name: string }): JSX.Element {
  const listed = useStore(platform)
    .sections.get(Kind.SOURCE)
    ?.items.find((item) => item.name === name);
  const answer = useCall((options) => server.getSource({ name }, options), { on: listed?.resourceVersion, everyMs: 15_000 });
  if (answer.error?.code === Code.NotFound) {
    return (
      <Blank title={`There is no Source ${name}`}>
        <a href={href("sources")}>See all Sources</a>
      </Blank>
    );
  }
  return (
    <div class="stack">
      <Answered answer={answer}>{(detail) => detail.source && <SourceDetail source={detail.source} detail={detail} />}</Answered>
    </div>
  );
}

function SourceDetail({ source, detail }: { source: Item; detail: GetSourceResponse }): JSX.Element {
  const target = { kind: Kind.SOURCE, name: source.name };
  // A plan stays as it was first shown, until the person asks for the present one or approves it.
  const [shown, setShown] = useState(detail.plan);
  const [approved, setApproved] = useState("");
  if (!shown && detail.plan && detail.plan.id !== approved) setShown(detail.plan);
  return (
    <>
      <header class="subject">
        <div>
          <div class="row">
            <h1>{source.name}</h1>
            <State of={source} pill />
          </div>
          <p class="dim">Source</p>
        </div>
        <ActionBar target={target} offers={detail.offers} />
      </header>
      <div class="columns">
        <div class="stack">
          {shown && (
            <PlanToApprove
              key={shown.id}
              target={target}
              plan={shown}
              waiting={source.pendingPlan}
              offers={detail.offers}
              onRefresh={() => setShown(detail.plan)}
              onApproved={() => {
                setApproved(shown.id);
                setShown(undefined);
              }}
            />
          )}
          {source.errors.length > 0 && (
            <Card title="Mistakes in the latest commit" aside="Nothing of it has been applied">
              <div class="inside">
                <FileErrors errors={source.errors} />
              </div>
            </Card>
          )}
          {detail.why && <Why cause={detail.why} about="" standing={source.standing} />}
          <Conditions conditions={detail.conditions} />
          <SourceReleases name={source.name} />
        </div>
        <Card title="About">
          <div class="inside">
            <Facts facts={source.facts} />
          </div>
        </Card>
      </div>
    </>
  );
}

function SourceReleases({ name }: { name: string }): JSX.Element {
  const releases = [...useStore(platform).releases.values()]
    .filter((release) => release.source === name)
    .sort((a, b) => a.standing - b.standing || a.name.localeCompare(b.name));
  const [first, more] = useFirst(releases, 60);
  const ready = releases.filter((release) => release.standing === Standing.READY).length;
  return (
    <Card title="Releases" aside={`${ready} of ${count(releases.length, "is", "are")} ready`}>
      {releases.length === 0 ? (
        <Empty>It has applied no service config.</Empty>
      ) : (
        <ul class="inside row">
          {first.map((release) => (
            <li key={release.name}>
              <a class="button" href={href("releases", release.name)}>
                <Glyph standing={release.standing} named />
                {release.name}
              </a>
            </li>
          ))}
        </ul>
      )}
      {more}
    </Card>
  );
}
