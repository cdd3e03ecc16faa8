import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import { explain, loggedOut, noteFailure, server } from "./api";
import type { Kind, Release, Section, Session, Troubles, WatchResponse } from "./gen/wheelhouse/web/v1/web_pb";
import { Store } from "./store";

/** The platform as the server last told it. */
export interface Platform {
  /** Unset until the first answer. */
  session?: Session;
  releases: ReadonlyMap<string, Release>;
  troubles?: Troubles;
  sections: ReadonlyMap<Kind, Section | undefined>;
  /** Set while what is shown may be out of date. */
  stale?: {
    /** Unset while nothing has failed, and a tab that was hidden has only to catch up. */
    why?: string;
    /** Unset if the server has never read the cluster. */
    since?: Date;
    disconnected: boolean;
  };
  /** Why Kubernetes does not let this person see the platform. */
  refusal?: string;
}

const nothing: Platform = { releases: new Map(), sections: new Map() };

export const platform = new Store<Platform>(nothing);

/** Three of the server's heartbeats. */
const silenceMs = 15_000;
const firstPauseMs = 500;
const longestPauseMs = 15_000;

let lastHeard = new Date();

function noteDisconnected(why: string | undefined): void {
  const { stale } = platform.value;
  platform.set({ ...platform.value, stale: { why, disconnected: true, since: stale ? stale.since : lastHeard } });
}

function apply(news: WatchResponse): void {
  const before = news.session ? nothing : platform.value;
  const stale = news.stale ? { why: news.stale, since: news.currentAt && timestampDate(news.currentAt), disconnected: false } : undefined;
  lastHeard = new Date();
  let { releases, sections } = before;
  if (news.releases.length + news.removed.length > 0) {
    const changed = new Map(releases);
    for (const release of news.releases) changed.set(release.name, release);
    for (const name of news.removed) changed.delete(name);
    releases = changed;
  }
  if (news.listings.length > 0) sections = new Map([...sections, ...news.listings.map((l) => [l.kind, l.section] as const)]);
  platform.set({ session: news.session ?? before.session, troubles: news.troubles ?? before.troubles, releases, sections, stale });
}

/** Reads one stream to its end, and gives up on one that has fallen silent. */
async function listen(stop: AbortSignal): Promise<void> {
  const silent = new AbortController();
  let watchdog = setTimeout(() => silent.abort(), silenceMs);
  try {
    for await (const news of server.watch({}, { signal: AbortSignal.any([stop, silent.signal]) })) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silent.abort(), silenceMs);
      apply(news);
    }
  } finally {
    clearTimeout(watchdog);
  }
}

async function follow(stop: AbortSignal): Promise<void> {
  for (let pause = firstPauseMs; !stop.aborted; pause = Math.min(2 * pause, longestPauseMs)) {
    const began = Date.now();
    const error = await listen(stop).then(() => undefined, noteFailure);
    if (stop.aborted) return;
    if (error?.code === Code.PermissionDenied) return platform.set({ ...nothing, refusal: error.rawMessage });
    noteDisconnected(error ? explain(error) : "The server has stopped");
    if (Date.now() - began > 2 * silenceMs) pause = firstPauseMs;
    // At random, so that the pages of a team do not all come back at once.
    await new Promise((resolve) => setTimeout(resolve, pause * (0.5 + Math.random() / 2)));
  }
}

let following = new AbortController();

/** Ends the stream, and begins a new one if the page has a use for it. */
export function reconnect(): void {
  following.abort();
  following = new AbortController();
  if (loggedOut.value !== undefined) platform.set(nothing);
  else if (document.visibilityState === "visible") void follow(following.signal);
  else noteDisconnected(platform.value.stale?.why);
}

/** A browser allows six connections to a server, so a tab that is hidden gives up its own. */
export function followWhileVisible(): void {
  document.addEventListener("visibilitychange", reconnect);
  loggedOut.listen(reconnect);
  reconnect();
}
