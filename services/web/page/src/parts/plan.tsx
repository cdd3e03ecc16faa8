import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Action, type ObjectChange, Operation, type PlanResponse } from "../gen/wheelhouse/api/v1/api_pb";
import { Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { Notice, useFirst } from "./states";
import { Message, Sentence } from "./text";

const lineKinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** A unified diff. Its signs stay, so it reads without colour. */
export function Diff({ text }: { text: string }): JSX.Element {
  const [lines, more] = useFirst(text.trimEnd().split("\n"), 1000);
  return (
    <>
      <pre class="diff">
        {lines.map((line, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no other identity
          <span key={i} class={lineKinds[line.charAt(0)]}>
            {line}
            {"\n"}
          </span>
        ))}
      </pre>
      {more}
    </>
  );
}

const verbs: Record<Operation, string> = {
  [Operation.CREATE]: "create",
  [Operation.CHANGE]: "change",
  [Operation.DELETE]: "delete",
  [Operation.UNSPECIFIED]: "touch",
};

function Changed({ change, unfolded }: { change: ObjectChange; unfolded: boolean }): JSX.Element {
  const [open, setOpen] = useState(unfolded);
  const title = (
    <>
      <span class={`tag ${verbs[change.operation]}`}>{verbs[change.operation]}</span>
      <strong>{change.object}</strong>
      {change.restarts && <span class="tag approval">restarts</span>}
      {change.refusal && <span class="tag delete">refused</span>}
      {change.unchecked && <span class="dim">the server cannot check this yet</span>}
    </>
  );
  if (!change.diff) return <div class="changed bare">{title}</div>;
  return (
    <details class="changed" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && <Diff text={change.diff} />}
    </details>
  );
}

/** Deletions come first. Long diffs, and those far down, are folded. */
export function Changes({ objects }: { objects: ObjectChange[] }): JSX.Element {
  const [first, more] = useFirst(
    objects.toSorted((a, b) => b.operation - a.operation),
    100,
  );
  return (
    <>
      {first.map((change, i) => (
        <Changed key={change.object + change.apiVersion} change={change} unfolded={i < 10 && change.diff.length < 4000} />
      ))}
      {more}
    </>
  );
}

export function headline({ action, name, chart, fromVersion, toVersion }: PlanResponse): string {
  const versions = fromVersion === toVersion ? `, staying at ${toVersion}` : `${fromVersion && ` from ${fromVersion}`} to ${toVersion}`;
  const release = name && name !== chart ? `${name} (${chart})` : chart;
  const headlines: Record<Action, string> = {
    [Action.INSTALL]: `Install ${release} ${toVersion}`,
    [Action.UPGRADE]: `Upgrade ${release}${versions}`,
    [Action.ROLLBACK]: `Roll back ${release}${versions}`,
    [Action.UNINSTALL]: chart ? `Uninstall ${release}` : "Remove what is no longer declared",
    [Action.REPAIR]: "Repair drift",
    [Action.NONE]: "No change is due",
    [Action.UNSPECIFIED]: "No plan can be made",
  };
  return headlines[action];
}

export function DataLoss({ losses }: { losses: string[] }): JSX.Element | null {
  if (losses.length === 0) return null;
  return (
    <Notice standing={Standing.FAILING} title="This destroys data">
      <Lines lines={losses} />
    </Notice>
  );
}

function Lines({ lines }: { lines: string[] }): JSX.Element {
  return (
    <ul>
      {lines.map((line) => (
        <li key={line}>
          <Message text={line} />
        </li>
      ))}
    </ul>
  );
}

/** What may hurt comes before the diffs, so that none of them hides it. */
export function Plan({ plan }: { plan: PlanResponse }): JSX.Element {
  const counts = [Operation.CREATE, Operation.CHANGE, Operation.DELETE].flatMap((operation) => {
    const n = plan.objects.filter((o) => o.operation === operation).length;
    return n > 0 ? [`${n} to ${verbs[operation]}`] : [];
  });
  const summary: [label: string, lines: string[]][] = [
    ["Refused", plan.objects.flatMap((o) => (o.refusal && !plan.refusal.includes(o.refusal) ? [o.refusal] : []))],
    ["Window", plan.changeWindow ? [`${plan.changeWindow}. An approval overrides that`] : []],
    ["Restarts", plan.objects.flatMap((o) => (o.restarts ? [o.object] : []))],
    ["Hooks", plan.hooks.map((hook) => `${hook.phase}: ${hook.object}`)],
    ["Warnings", plan.warnings.map((w) => [w.object, w.message].filter(Boolean).join(": "))],
    ["Unknown", plan.unchecked ? [plan.unchecked] : []],
    ["Notes", plan.notes],
    ["Objects", counts.length > 0 ? [counts.join(", ")] : []],
  ];
  return (
    <div class="stack plan">
      <DataLoss losses={plan.dataLoss} />
      {plan.refusal && (
        <Notice standing={Standing.FAILING} title="This would be refused">
          <Sentence text={plan.refusal} />
        </Notice>
      )}
      <dl class="facts">
        {summary
          .filter(([, lines]) => lines.length > 0)
          .map(([label, lines]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <Lines lines={lines} />
              </dd>
            </div>
          ))}
      </dl>
      <Changes objects={plan.objects} />
    </div>
  );
}
