import { create } from "@bufbuild/protobuf";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { server } from "../api";
import { useCall } from "../call";
import { ObjectChangeSchema, Operation } from "../gen/wheelhouse/api/v1/api_pb";
import { Action, type Change, Kind, type Offer, type Release, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { ActionButton } from "../parts/actions";
import { Card } from "../parts/items";
import { Changes } from "../parts/plan";
import { State } from "../parts/standing";
import { Answered, Empty } from "../parts/states";
import { Message, When } from "../parts/text";

const outcomes: Record<string, Standing> = {
  Healthy: Standing.READY,
  Pending: Standing.WORKING,
  Failed: Standing.FAILING,
  Stopped: Standing.PAUSED,
};

export function History({ release, offers }: { release: Release; offers: Offer[] }): JSX.Element {
  const { name } = release;
  const answer = useCall((options) => server.listChanges({ name }, options), { on: release.resourceVersion });
  // A suspension or a resume is refused for want of the right alone, and a rollback to a named revision needs no more.
  const refusal = offers.find((offer) => offer.action === Action.SUSPEND || offer.action === Action.RESUME)?.refusal;
  return (
    <Answered answer={answer}>
      {({ changes }) => (
        <Card title="History" aside="The newest first">
          {changes.length === 0 && <Empty>This release has had no change yet.</Empty>}
          <ol class="history">
            {changes.map((change, i) => (
              <Entry key={`${change.revision} ${change.time?.seconds}`} name={name} change={change} newest={i === 0} refusal={refusal} />
            ))}
          </ol>
        </Card>
      )}
    </Answered>
  );
}

function Entry({ name, change, newest, refusal }: { name: string; change: Change; newest: boolean; refusal?: string }): JSX.Element {
  const [open, setOpen] = useState(newest);
  const { revision, diffFrom } = change;
  return (
    <li>
      <span class="revision">{revision > 0 ? revision : "–"}</span>
      <div class="stack tight">
        <div class="row spread">
          <div class="row">
            <h3>
              {change.action} {change.version}
            </h3>
            <State of={{ standing: outcomes[change.outcome] ?? Standing.UNSPECIFIED, state: change.outcome }} />
            <When time={change.time} />
          </div>
          <div class="row">
            {diffFrom > 0 && (
              <button type="button" class="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
                Diff with {diffFrom}
              </button>
            )}
            {change.canReturn && (
              <ActionButton wish={{ kind: Kind.RELEASE, name, action: Action.ROLLBACK, revision }} refusal={refusal}>
                Roll back to {revision}
              </ActionButton>
            )}
          </div>
        </div>
        {change.causes.length > 0 && <p class="dim">{change.causes.join(" · ")}</p>}
        {change.paths.length > 0 && (
          <p class="dim">
            Values: <span class="mono">{change.paths.join(", ")}</span>
            {change.morePaths > 0 && ` and ${change.morePaths} more`}
          </p>
        )}
        {change.message && (
          <p>
            <Message text={change.message} />
          </p>
        )}
        {open && diffFrom > 0 && <RevisionDiff key={diffFrom} name={name} from={diffFrom} to={revision} />}
      </div>
    </li>
  );
}

function RevisionDiff({ name, from, to }: { name: string; from: number; to: number }): JSX.Element {
  const answer = useCall((options) => server.getDiff({ name, from, to }, options));
  return (
    <Answered answer={answer}>
      {({ values, objects }) => {
        const ofValues = values ? [create(ObjectChangeSchema, { object: "the values", operation: Operation.CHANGE, diff: values })] : [];
        const all = [...ofValues, ...objects];
        return all.length > 0 ? <Changes objects={all} /> : <p class="dim">They have the same values and objects.</p>;
      }}
    </Answered>
  );
}
