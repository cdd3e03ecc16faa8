import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { server } from "../api";
import { useCall } from "../call";
import { type Event, type KubeObject, type Release, Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { Card } from "../parts/items";
import { Glyph } from "../parts/standing";
import { Answered, Empty, Unreadable, useFirst } from "../parts/states";
import { count, When, withRightNeeded } from "../parts/text";

export function Objects({ release }: { release: Release }): JSX.Element {
  // Pods and Events are not watched, so they are read again while something is wrong.
  const everyMs = release.standing === Standing.READY ? 30_000 : 5000;
  const answer = useCall((options) => server.listObjects({ name: release.name }, options), { on: release.resourceVersion, everyMs });
  const [first, more] = useFirst(answer.data?.objects ?? [], 100);
  // One log is open from the start: that of the first Pod that has run and failed.
  const suspect = first.flatMap((o) => [o, ...o.pods]).find((o) => o.standing === Standing.FAILING && hasRun(o));
  return (
    <Answered answer={answer}>
      {({ objects, problems }) => (
        <Card title="Objects" aside={count(objects.length, "object")}>
          {problems.map((problem) => (
            <Unreadable key={problem.message} {...problem} />
          ))}
          {objects.length === 0 && <Empty>This release has written no object yet.</Empty>}
          <ul class="objects">
            {first.map((object) => (
              <Row key={`${object.kind} ${object.namespace}/${object.name}`} object={object} home={release.namespace} suspect={suspect} />
            ))}
          </ul>
          {more}
        </Card>
      )}
    </Answered>
  );
}

function hasRun(pod: KubeObject): boolean {
  return pod.containers.length > 0 && (pod.state.startsWith("has failed") || pod.containers.some((c) => c.restarts > 0));
}

function Row({ object, home, suspect }: { object: KubeObject; home: string; suspect?: KubeObject }): JSX.Element {
  const [chosen, choose] = useState<{ log?: boolean; events?: boolean }>({});
  const log = chosen.log ?? object === suspect;
  const events = chosen.events ?? (object.standing !== Standing.READY && object.events.some((e) => e.warning));
  return (
    <li>
      <div class="object">
        <Glyph standing={object.standing} />
        <p>
          <span class="dim">{object.kind}</span>{" "}
          <strong>{object.namespace && object.namespace !== home ? `${object.namespace}/${object.name}` : object.name}</strong>{" "}
          {object.hook && <span class="tag">hook</span>}{" "}
          <span class={object.standing === Standing.READY ? "dim" : undefined}>{withRightNeeded(object.state)}</span>
        </p>
        <div class="row">
          {object.events.length > 0 && (
            <button type="button" class="quiet" aria-expanded={events} onClick={() => choose({ ...chosen, events: !events })}>
              Events
            </button>
          )}
          {object.containers.length > 0 && (
            <button type="button" class="quiet" aria-expanded={log} onClick={() => choose({ ...chosen, log: !log })}>
              Log
            </button>
          )}
        </div>
      </div>
      {events && <Events events={object.events} />}
      {log && <Log pod={object} />}
      {object.pods.length > 0 && (
        <ul>
          {object.pods.map((pod) => (
            <Row key={pod.name} object={pod} home={object.namespace} suspect={suspect} />
          ))}
          {object.morePods > 0 && <li class="object dim">and {count(object.morePods, "more Pod")}</li>}
        </ul>
      )}
    </li>
  );
}

/** What has happened to the release itself, and who has acted on it. */
export function ReleaseEvents({ release }: { release: Release }): JSX.Element {
  const answer = useCall((options) => server.listEvents({ name: release.name }, options), { on: release.resourceVersion, everyMs: 10_000 });
  const [first, more] = useFirst(answer.data?.events ?? [], 10);
  return (
    <Card title="Events" aside="The newest first">
      <Answered answer={answer}>
        {() =>
          first.length === 0 ? (
            <Empty>There are none. By default, Kubernetes keeps Events for an hour.</Empty>
          ) : (
            <div class="inside">
              <Events events={first} />
            </div>
          )
        }
      </Answered>
      {more}
    </Card>
  );
}

function Events({ events }: { events: Event[] }): JSX.Element {
  return (
    <ul class="events" aria-label="Events">
      {events.map((event) => (
        <li key={event.reason + event.message}>
          <span class={event.warning ? "tag approval" : "tag"}>{event.warning ? `Warning: ${event.reason}` : event.reason}</span>{" "}
          {event.message}{" "}
          <span class="dim">
            {event.count > 1 && `${event.count} times, last `}
            <When time={event.time} />
          </span>
        </li>
      ))}
    </ul>
  );
}

function Log({ pod }: { pod: KubeObject }): JSX.Element {
  const [name, setName] = useState(pod.containers[0]?.name ?? "");
  const restarted = (pod.containers.find((c) => c.name === name)?.restarts ?? 0) > 0;
  // The last words of a container that crashes are in the run before.
  const [wantsPrevious, setPrevious] = useState(pod.standing === Standing.FAILING);
  const [round, setRound] = useState(0);
  const previous = restarted && wantsPrevious;
  return (
    <div class="log stack tight">
      <div class="row">
        {pod.containers.length > 1 && (
          <select aria-label="Container" value={name} onChange={(event) => setName(event.currentTarget.value)}>
            {pod.containers.map((c) => (
              <option key={c.name}>{c.name}</option>
            ))}
          </select>
        )}
        {restarted && (
          <label class="check">
            <input type="checkbox" checked={previous} onChange={() => setPrevious(!previous)} /> Before the last restart
          </label>
        )}
        <button type="button" class="quiet" onClick={() => setRound(round + 1)}>
          Read again
        </button>
      </div>
      <LogText key={[name, previous, round].join()} pod={pod} container={name} previous={previous} />
    </div>
  );
}

/** The sequences with which programs colour their output. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they begin with the escape character
const colours = /\u001b\[[0-9;]*m/g;

function LogText({ pod, container, previous }: { pod: KubeObject; container: string; previous: boolean }): JSX.Element {
  const answer = useCall((options) => server.getLog({ namespace: pod.namespace, pod: pod.name, container, previous }, options));
  const box = useRef<HTMLElement>(null);
  const text = answer.data?.text;
  useLayoutEffect(() => {
    if (text) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <Answered answer={answer}>
      {({ text }) => (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <section ref={box} class="output" tabIndex={0} aria-label={`Log of ${pod.name}`}>
          <pre>{text.replace(colours, "") || "The log is empty."}</pre>
        </section>
      )}
    </Answered>
  );
}
