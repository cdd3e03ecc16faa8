import { ConnectError } from "@connectrpc/connect";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { explain, loggedOut, logins, noteLogout } from "../api";
import { useCall } from "../call";
import { Standing } from "../gen/wheelhouse/web/v1/web_pb";
import { Answered, Notice, toast } from "../parts/states";
import { Sentence } from "../parts/text";

export function logOut(): void {
  logins
    .logOut({})
    .then(noteLogout, (reason: unknown) => toast.set({ text: `You are still logged in: ${explain(ConnectError.from(reason))}` }));
}

export function Login({ why }: { why: string }): JSX.Element {
  const ways = useCall((options) => logins.listLogins({}, options));
  return (
    <main class="login">
      <div class="card stack">
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Log in to wheelhouse</h1>
        <p class="dim">
          <Sentence text={why} />
        </p>
        <Answered answer={ways}>
          {({ oidc, token }) => (
            <>
              {oidc && (
                <a class="button primary" href={`login/oidc?${new URLSearchParams({ route: location.hash.slice(1) })}`}>
                  Log in with single sign-on
                </a>
              )}
              {token && <TokenForm primary={!oidc} />}
              {!oidc && !token && (
                <p>
                  Open the URL that <code>wheelhouse ui</code> has printed. Each start gives a new one.
                </p>
              )}
            </>
          )}
        </Answered>
      </div>
    </main>
  );
}

function TokenForm({ primary }: { primary: boolean }): JSX.Element {
  const [token, setToken] = useState("");
  const [failure, setFailure] = useState("");
  const submit = (event: Event): void => {
    event.preventDefault();
    logins.logIn({ token }).then(
      () => loggedOut.set(undefined),
      (reason: unknown) => setFailure(explain(ConnectError.from(reason))),
    );
  };
  return (
    <form class="stack" onSubmit={submit}>
      <label class="field">
        Kubernetes token
        <input type="password" autocomplete="off" required value={token} onInput={(event) => setToken(event.currentTarget.value)} />
      </label>
      {failure && <Notice standing={Standing.FAILING} title={<Sentence text={failure} />} />}
      <button type="submit" class={primary ? "primary" : undefined}>
        Log in with the token
      </button>
    </form>
  );
}
