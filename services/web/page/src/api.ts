import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { LoginService, PageService } from "./gen/wheelhouse/web/v1/web_pb";
import { Store } from "./store";

const tokenKey = "wheelhouse-token";
const logoutKey = "wheelhouse-logout";

/** Why the server does not know who this is. While it is set, the page sends nothing but a login. */
export const loggedOut = new Store<string | undefined>(undefined);

/** Moves the token of `wheelhouse ui` out of the address bar, to where the other tabs of this port find it. */
function takeToken(event?: HashChangeEvent): void {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (token === undefined) return;
  localStorage.setItem(tokenKey, token);
  // A tab that showed the login returns to the link that it was opened with.
  history.replaceState(null, "", (event && new URL(event.oldURL).hash) || "#/");
  loggedOut.set(undefined);
}

takeToken();
addEventListener("hashchange", takeToken);
addEventListener("storage", (event) => event.key === tokenKey && loggedOut.set(undefined));

const afterLogout = "You have logged out";
addEventListener("storage", (event) => event.key === logoutKey && loggedOut.set(afterLogout));

/** Also tells the other windows, whose streams would go on without the cookie. */
export function noteLogout(): void {
  loggedOut.set(afterLogout);
  localStorage.setItem(logoutKey, String(Date.now()));
}

/** Under `wheelhouse ui`, the URL is the login, and there is none to end. */
export const hasLinkToken = (): boolean => localStorage.getItem(tokenKey) !== null;

/** Notes a failure that means that the session is over. */
export function noteFailure(reason: unknown): ConnectError {
  const error = ConnectError.from(reason);
  if (error.code === Code.Unauthenticated && loggedOut.value === undefined) {
    // The refusal of a stream has no message.
    loggedOut.set(error.rawMessage.startsWith("HTTP") ? "You are not logged in, or your session has ended" : error.rawMessage);
  }
  return error;
}

const session: Interceptor = (next) => async (request) => {
  if (loggedOut.value !== undefined) throw new ConnectError(loggedOut.value, Code.Unauthenticated);
  const token = localStorage.getItem(tokenKey);
  if (token !== null) request.header.set("Authorization", `Bearer ${token}`);
  return next(request).catch((reason: unknown) => Promise.reject(noteFailure(reason)));
};

const baseUrl = new URL(".", location.href).href;

export const server = createClient(PageService, createConnectTransport({ baseUrl, useBinaryFormat: true, interceptors: [session] }));
export const logins = createClient(LoginService, createConnectTransport({ baseUrl }));

/** What to tell a person about a failure. A browser's own words for a lost connection say little. */
export function explain(error: ConnectError): string {
  return error.cause instanceof TypeError || error.code === Code.Canceled ? "The server does not answer" : error.rawMessage;
}
