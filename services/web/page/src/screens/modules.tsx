import type { JSX } from "preact";
import { server } from "../api";
import { useCall } from "../call";
import { SectionCard } from "../parts/items";
import { Answered } from "../parts/states";

export function Modules(): JSX.Element {
  const answer = useCall((options) => server.listModules({}, options), { everyMs: 15_000 });
  return (
    <div class="stack">
      <h1>Modules</h1>
      <Answered answer={answer}>
        {(modules) => (
          <>
            <SectionCard
              title="Generated Secrets"
              about="Names and keys, never values"
              section={modules.secrets}
              empty="No secretdef has made a Secret."
            />
            <SectionCard
              title="Ticket keys"
              about="TLS session ticket keys that rotate"
              section={modules.ticketKeys}
              empty="No stekdef has made a Secret."
            />
            <SectionCard
              title="Primaries"
              about="The one Pod that a sticky Service reaches"
              section={modules.primaries}
              empty="No workload asks for a primary."
            />
            <SectionCard
              title="OpenVox Configs"
              about="Rendered into ConfigMaps and Secrets"
              section={modules.openvox}
              empty="There is no OpenVox Config."
            />
            <SectionCard
              title="OKDP connections"
              about="What each instance provides"
              section={modules.connections}
              empty="There is no OKDP instance."
            />
          </>
        )}
      </Answered>
    </div>
  );
}
