import type { JSX } from "preact";
import { Standing } from "../gen/wheelhouse/web/v1/web_pb";

interface Look {
  /** Its class in the styles, and its value in the address. */
  key: string;
  label: string;
  /** Each has a shape of its own, so that colour is never the only sign. */
  shape: () => JSX.Element;
}

const ring = (mark: string): JSX.Element => (
  <>
    <circle cx="8" cy="8" r="6.25" />
    <path d={mark} />
  </>
);

const sign = (outline: string, mark: string): JSX.Element => (
  <>
    <path d={outline} class="solid" />
    <path d={mark} class="cut" />
  </>
);

export const looks: Record<Standing, Look> = {
  [Standing.FAILING]: {
    key: "failing",
    label: "Failing",
    shape: () => sign("M5.4 1.7h5.2l3.7 3.7v5.2l-3.7 3.7H5.4l-3.7-3.7V5.4z", "m5.8 5.8 4.4 4.4m0-4.4-4.4 4.4"),
  },
  [Standing.NEEDS_APPROVAL]: {
    key: "approval",
    label: "Needs approval",
    shape: () => sign("M8 1.2 14.8 8 8 14.8 1.2 8z", "M8 4.9v3.5M8 11v.1"),
  },
  [Standing.WAITING]: { key: "waiting", label: "Waiting", shape: () => ring("M8 4.8V8l2.2 1.4") },
  [Standing.WORKING]: { key: "working", label: "Working", shape: () => <path d="M8 1.75A6.25 6.25 0 1 1 1.75 8" class="turning" /> },
  [Standing.PAUSED]: { key: "paused", label: "Paused", shape: () => ring("M6.4 5.8v4.4m3.2-4.4v4.4") },
  [Standing.READY]: { key: "ready", label: "Ready", shape: () => ring("m5.3 8.2 1.9 1.9 3.5-3.9") },
  [Standing.UNSPECIFIED]: { key: "unknown", label: "Unknown", shape: () => ring("M5.3 8h5.4") },
};

/** The gravest first. */
export const standings = [Standing.FAILING, Standing.NEEDS_APPROVAL, Standing.WAITING, Standing.WORKING, Standing.PAUSED, Standing.READY];

/** With named, it is read out: use that where no text beside it says the same. */
export function Glyph({ standing, named }: { standing: Standing; named?: boolean }): JSX.Element {
  const { key, label, shape } = looks[standing];
  return (
    <svg viewBox="0 0 16 16" class={`glyph ${key}`} role="img" aria-label={label} aria-hidden={!named}>
      {shape()}
    </svg>
  );
}

const plainer: Record<string, string> = {
  ErrorServiceNotHealthy: "Not healthy",
  WaitingInstallDependency: "Waiting",
  WaitingUninstallDependency: "Waiting to go",
  WaitingApproval: "Needs approval",
  WaitingChangeWindow: "Outside its window",
  WaitingVersionAge: "Version too young",
  WaitingSource: "Being applied",
  VerificationFailed: "Not verified",
  RuntimeRepositoryNotReady: "No repository",
  ErrorInstallService: "Install failed",
  ErrorUpdateService: "Upgrade failed",
  ErrorRollbackService: "Rollback failed",
  ErrConvertParams: "Bad input",
  ReleaseRollback: "Rolled back",
  ReleaseAborted: "Aborted",
  ServiceUninstalling: "Uninstalling",
  ErrorCheckHelmRepo: "Unreachable",
  RepositorySynced: "Ready",
  ConfigMapsCreated: "Rendered",
};

interface HasState {
  standing: Standing;
  /** The reason of a condition. */
  state: string;
}

export function stateInWords({ standing, state }: HasState): string {
  if (state === "ErrorServiceNotHealthy" && standing === Standing.WORKING) return "Rolling out";
  return plainer[state] ?? state.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
}

export function State({ of, pill }: { of: HasState; pill?: boolean }): JSX.Element {
  return (
    <span class={`state ${looks[of.standing].key}${pill ? " pill" : ""}`} title={of.state}>
      <Glyph standing={of.standing} />
      <span>{stateInWords(of)}</span>
    </span>
  );
}
