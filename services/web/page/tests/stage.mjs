// What the scripts share. tests/browser starts the servers, and passes their addresses.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export const pageURL = process.env.PAGE_URL;
export const desktop = { width: 1360, height: 900 };
export const phone = { width: 390, height: 844 };

/** Has tests/browser do something. */
export async function control(name, ...args) {
  const response = await fetch(`${process.env.CONTROLS_URL}/${name}`, { method: "POST", body: JSON.stringify(args) });
  const text = await response.text();
  assert.ok(response.ok, `${name} ${args.join(" ")}: ${text}`);
  return text;
}

export const kubectl = (...args) => control("kubectl", ...args);

export async function eventually(check) {
  for (const deadline = Date.now() + 15_000; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function launch() {
  const candidates = process.env.PATH.split(delimiter).flatMap((dir) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert.ok(executablePath, "Put chromium on PATH, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens a route in a new browser profile, through the provider's login. */
export async function logIn(browser, route, user = "on-call@example.com", group = "operators", options = {}) {
  const page = await (await browser.newContext({ viewport: desktop, ...options })).newPage();
  page.setDefaultTimeout(10_000);
  await control("expect", user, group);
  await page.goto(pageURL + route);
  await page.getByRole("link", { name: "single sign-on" }).click();
  await page.getByText("Live", { exact: true }).waitFor();
  return page;
}

export async function keepPicture(page, name, fullPage = true) {
  if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `${name}.png`), fullPage });
}
