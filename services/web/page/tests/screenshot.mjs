// Takes the README's picture.
import { launch, logIn } from "./stage.mjs";

const browser = await launch();
const page = await logIn(browser, "#/", undefined, undefined, { viewport: { width: 1280, height: 800 }, deviceScaleFactor: 1.5 });
await page.getByRole("row", { name: "velero Suspended" }).waitFor();
await page.screenshot({ path: "../../../docs/web.png" });
await browser.close();
