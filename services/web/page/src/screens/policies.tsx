import type { JSX } from "preact";
import { Kind } from "../gen/wheelhouse/web/v1/web_pb";
import { platform } from "../live";
import { SectionCard } from "../parts/items";
import { useStore } from "../store";

export function Policies(): JSX.Element {
  const { sections } = useStore(platform);
  return (
    <div class="stack">
      <h1>Policies</h1>
      <SectionCard
        title="Change windows"
        about="When releases may change"
        section={sections.get(Kind.CHANGE_WINDOW)}
        empty="There is no ChangeWindow, so a change goes at once."
      />
      <SectionCard
        title="Notifiers"
        about="Who is told"
        section={sections.get(Kind.NOTIFIER)}
        empty="There is no Notifier, so nobody is told of a failure."
      />
    </div>
  );
}
