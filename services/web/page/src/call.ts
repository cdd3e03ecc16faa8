import { Code, ConnectError } from "@connectrpc/connect";
import { useEffect, useRef, useState } from "preact/hooks";
import { platform } from "./live";
import { useStore } from "./store";

/** The answer to a call. With both data and an error, the data is from an earlier answer. */
export interface Answer<T> {
  data?: T;
  error?: ConnectError;
  /** When the data came. */
  at?: Date;
  again: () => void;
}

export interface Refresh {
  /** The call is repeated when this changes. */
  on?: unknown;
  everyMs?: number;
}

/** The least time between two calls, however busy a release is. */
const restMs = 300;

/**
 * Calls when the component appears. A component that asks about something else needs a new key.
 * Repeats come one at a time, and not while the tab is hidden or the server is away.
 */
export function useCall<T>(call: (options: { signal: AbortSignal }) => Promise<T>, refresh?: Refresh): Answer<T> {
  const [answer, setAnswer] = useState<Omit<Answer<T>, "again">>({});
  const latest = useRef(call);
  latest.current = call;
  const [runner] = useState(() => {
    const gone = new AbortController();
    let [running, wanted] = [false, false];
    const run = async (): Promise<void> => {
      wanted = true;
      if (running) return;
      for (running = true; wanted && !gone.signal.aborted; await new Promise((resolve) => setTimeout(resolve, restMs))) {
        wanted = false;
        try {
          setAnswer({ data: await latest.current({ signal: gone.signal }), at: new Date() });
        } catch (reason) {
          const error = ConnectError.from(reason);
          const withdrawn = error.code === Code.PermissionDenied || error.code === Code.NotFound;
          setAnswer((before) => (withdrawn ? { error } : { ...before, error }));
        }
      }
      running = false;
    };
    return { gone, run: (): void => void run() };
  });
  useEffect(() => () => runner.gone.abort(), [runner]);

  // Each new stream has a new session, and may follow a time in which changes were missed.
  const { session, stale } = useStore(platform);
  const [on, stream, everyMs, away] = [refresh?.on, refresh && session, refresh?.everyMs, stale?.disconnected];
  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of these is the reason to call again
  useEffect(runner.run, [on, stream]);
  useEffect(() => {
    if (everyMs === undefined || away) return;
    const timer = setInterval(() => document.visibilityState === "visible" && runner.run(), everyMs);
    return () => clearInterval(timer);
  }, [everyMs, away, runner]);
  return { ...answer, again: runner.run };
}
