import { Code, ConnectError } from "@connectrpc/connect";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain, server } from "../api";
import { useCall } from "../call";
import type { PlanResponse } from "../gen/wheelhouse/api/v1/api_pb";
import { Action, type Kind, type Offer, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { platform } from "../live";
import { useStore } from "../store";
import { DataLoss, headline, Plan } from "./plan";
import { Loading, Notice, toast } from "./states";
import { Command, Message, Sentence, withRightNeeded } from "./text";

const labels: Record<Action, string> = {
  [Action.RECONCILE]: "Reconcile",
  [Action.SUSPEND]: "Suspend",
  [Action.RESUME]: "Resume",
  [Action.ROLLBACK]: "Roll back",
  [Action.ABORT]: "Abort",
  [Action.APPROVE]: "Approve",
  [Action.UNSPECIFIED]: "",
};

export interface Target {
  kind: Kind;
  name: string;
}

interface Wish extends Target {
  action: Action;
  revision?: number;
  /** For an approval: the plan on the screen. */
  plan?: PlanResponse;
}

/** Nothing is offered on data that may be out of date. */
function useRefusal(refusal: string | undefined): string {
  return useStore(platform).stale?.disconnected ? "The page is not connected" : (refusal ?? "");
}

interface ButtonProps {
  wish: Wish;
  refusal?: string;
  /** The element that says why it is refused. */
  reasonId?: string;
  primary?: boolean;
  onDone?: () => void;
  children?: ComponentChildren;
}

/** One that is refused still takes the focus, so that its reason is read out. */
export function ActionButton({ wish, refusal, reasonId, primary, onDone, children }: ButtonProps): JSX.Element {
  const [asking, setAsking] = useState(false);
  const refused = useRefusal(refusal);
  return (
    <>
      <button
        type="button"
        class={primary ? "primary" : undefined}
        aria-disabled={refused !== ""}
        aria-describedby={refusal ? reasonId : undefined}
        title={refused || undefined}
        onClick={() => setAsking(refused === "")}
      >
        {children ?? labels[wish.action]}
      </button>
      {asking && <Question wish={wish} withdrawn={refusal} onClose={() => setAsking(false)} onDone={onDone} />}
    </>
  );
}

/** The actions on an object, but for an approval, which stands beside its plan. */
export function ActionBar({ target, offers }: { target: Target; offers: Offer[] }): JSX.Element {
  const id = useId();
  // The question outlives its button, which goes when the object's state changes.
  const [asked, setAsked] = useState<Action>();
  const away = useRefusal("");
  const shown = offers.filter((offer) => offer.action !== Action.APPROVE);
  const reasons = [...new Set(shown.map((offer) => offer.refusal).filter(Boolean))];
  return (
    <div class="actions">
      <div class="row">
        {shown.map(({ action, refusal }) => (
          <button
            key={action}
            type="button"
            aria-disabled={Boolean(refusal || away)}
            aria-describedby={refusal ? `${id}-${reasons.indexOf(refusal)}` : undefined}
            onClick={() => refusal || away || setAsked(action)}
          >
            {labels[action]}
          </button>
        ))}
      </div>
      {reasons.map((reason, i) => (
        <p key={reason} id={`${id}-${i}`} class="reason">
          <Sentence text={reason} />
        </p>
      ))}
      {asked !== undefined && <Question wish={{ ...target, action: asked }} onClose={() => setAsked(undefined)} />}
    </div>
  );
}

/** The failures after which nothing has been written. With any other, only the answer may have been lost. */
const refusals = [Code.Aborted, Code.FailedPrecondition, Code.InvalidArgument, Code.NotFound, Code.PermissionDenied, Code.Unauthenticated];

/** Quotes a text for a POSIX shell. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

interface QuestionProps {
  wish: Wish;
  /** Why the action is no longer offered, if that has happened since it was asked for. */
  withdrawn?: string;
  onClose: () => void;
  onDone?: () => void;
}

/** Shows what an action would do, and takes exactly that action. */
function Question({ wish, withdrawn, onClose, onDone }: QuestionProps): JSX.Element {
  const { kind, name, action, revision, plan } = wish;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const preview = useCall((options) => server.previewAction({ intent: { kind, name, action, revision, plan: plan?.id } }, options));
  const [reason, setReason] = useState("");
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<{ error: ConnectError; of: unknown }>();
  const error =
    preview.error ??
    (failure?.of === preview.data ? failure?.error : undefined) ??
    (withdrawn && !busy ? new ConnectError(withdrawn, Code.Aborted) : undefined);
  const shown = preview.data;
  const unknown = failure !== undefined && failure.of === shown && !refusals.includes(failure.error.code);

  const take = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!shown?.intent || busy || error) return;
    setBusy(true);
    try {
      toast.set({ text: (await server.takeAction({ intent: { ...shown.intent, reason } })).message });
      dialog.current?.close();
      onDone?.();
    } catch (thrown) {
      setFailure({ error: ConnectError.from(thrown), of: shown });
    }
    setBusy(false);
  };

  const losses = [...(plan?.dataLoss ?? []), ...(shown?.plan?.dataLoss ?? [])];
  const to = shown?.intent?.revision ? ` to revision ${shown.intent.revision}` : "";
  const again = action !== Action.APPROVE && (
    <button type="button" onClick={preview.again}>
      Look again
    </button>
  );
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={titleId}>
      <form onSubmit={take}>
        <h2 id={titleId}>
          {labels[action]} {action === Action.APPROVE && "the plan of "}
          {name}
          {to}?
        </h2>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <div class="stack body" tabIndex={0}>
          {error && (
            <Notice
              standing={Standing.FAILING}
              title={
                unknown ? "This may or may not have been done" : error.code === Code.Aborted ? "This has changed" : "This has not been done"
              }
              action={again}
            >
              <Sentence text={explain(error)} />
              {unknown && ` Look at the state of ${name} before you try again.`}
            </Notice>
          )}
          {!shown && !error && <Loading text="Working out what it would do" />}
          {plan && <DataLoss losses={plan.dataLoss} />}
          {shown && shown.effects.length > 0 && (
            <ul class="effects">
              {shown.effects.map((effect) => (
                <li key={effect}>
                  <Message text={withRightNeeded(effect)} />
                </li>
              ))}
            </ul>
          )}
          {shown?.plan && (
            <>
              <h3>{headline(shown.plan)}</h3>
              <Plan plan={shown.plan} />
            </>
          )}
          {action === Action.SUSPEND && (
            <label class="field">
              Reason, which others will see
              <input autofocus value={reason} maxLength={200} onInput={(event) => setReason(event.currentTarget.value)} />
            </label>
          )}
        </div>
        <footer>
          {shown && <Command text={shown.command + (reason.trim() && ` --reason ${quoted(reason.trim())}`)} />}
          <div class="row">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button
              type="submit"
              class={losses.length > 0 || action === Action.ABORT ? "danger" : "primary"}
              aria-disabled={!shown || busy || Boolean(error)}
            >
              {labels[action]}
              {action === Action.APPROVE && losses.length > 0 && ", and destroy the data"}
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}

interface ApprovalProps {
  target: Target;
  /** It stays on the screen until the person asks for another. */
  plan: PlanResponse;
  /** The id of the plan that waits now. */
  waiting: string;
  offers: Offer[];
  onRefresh: () => void;
  onApproved: () => void;
}

/** A plan, with the approval of exactly that plan. */
export function PlanToApprove({ target, plan, waiting, offers, onRefresh, onApproved }: ApprovalProps): JSX.Element {
  const reasonId = useId();
  const [waitedAtFirst] = useState(waiting);
  const approvable = plan.needsApproval || plan.changeWindow !== "";
  const outdated = waiting !== plan.id && (waiting !== waitedAtFirst || (waiting !== "" && approvable));
  const refusal =
    offers.find((offer) => offer.action === Action.APPROVE)?.refusal ||
    (outdated && "This is not the plan that waits") ||
    (plan.refusal && "A plan that would be refused cannot be approved") ||
    (waiting === "" ? "Something else holds this change, so it does not wait for approval yet" : "");
  const refresh = (
    <button type="button" onClick={onRefresh}>
      {outdated ? "Show the present plan" : "Plan again"}
    </button>
  );
  return (
    <section class="card" aria-label="Plan">
      <header>
        <div>
          <h2>{headline(plan)}</h2>
          {approvable && <span class="dim">The plan {plan.id}</span>}
        </div>
        <div class="actions">
          <div class="row">
            {!outdated && refresh}
            {approvable && (
              <ActionButton
                wish={{ ...target, action: Action.APPROVE, plan }}
                refusal={refusal}
                reasonId={reasonId}
                primary
                onDone={onApproved}
              />
            )}
          </div>
          {approvable && refusal && (
            <p id={reasonId} class="reason">
              <Sentence text={refusal} />
            </p>
          )}
        </div>
      </header>
      {outdated && (
        <Notice standing={Standing.NEEDS_APPROVAL} title="This plan has changed" action={refresh}>
          {waiting ? "Another plan waits now." : "No plan waits now."} What you see below is the earlier one.
        </Notice>
      )}
      <div class="inside">
        <Plan plan={plan} />
      </div>
    </section>
  );
}
