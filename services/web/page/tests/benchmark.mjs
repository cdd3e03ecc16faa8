// Prints the figures of docs/performance.md. tests/browser declares the releases.
import { control, desktop, keepPicture, kubectl, launch, logIn, pageURL } from "./stage.mjs";

const browser = await launch();
const spread = (times) => {
  const sorted = times.toSorted((a, b) => a - b);
  return `median ${Math.round(sorted[sorted.length >> 1])} ms, slowest ${Math.round(sorted.at(-1))} ms of ${times.length}`;
};

/** Runs in the page, and gives the time of the frame after a text has appeared. */
const paintedWith = ([selector, text]) =>
  new Promise((resolve) => {
    const look = () => {
      if (!document.querySelector(selector)?.textContent.includes(text)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    look();
  });

await control("grow", "200");
const first = await logIn(browser, "#/");
await first.getByText("of 200 releases").waitFor();
let began = Date.now();
await first.evaluate(() => location.assign("#/graph?trouble=off"));
const drawn = (await first.evaluate(paintedWith, [".canvas", "service-0199"])) - began;
const graph = await first.evaluate(() => {
  const boxes = [...document.querySelectorAll(".node")].map((node) => node.getBoundingClientRect());
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const canvas = document.querySelector(".canvas");
  return {
    nodes: boxes.length,
    overlaps: boxes.filter((a, i) => boxes.slice(0, i).some((b) => overlap(a, b))).length,
    text: (Number.parseFloat(getComputedStyle(document.querySelector(".node")).fontSize) * canvas.style.zoom).toFixed(1),
  };
});
console.log(`The graph of ${graph.nodes} releases: ${drawn} ms, ${graph.overlaps} overlaps, names at ${graph.text} px`);
await keepPicture(first, "graph-200");
const storageState = await first.context().storageState();
await first.close();

await control("grow", "2000");
/** Each tab has a profile of its own: no cache, and a stream that stays open. */
async function open() {
  const page = await (await browser.newContext({ viewport: desktop, storageState })).newPage();
  const network = await page.context().newCDPSession(page);
  let bytes = 0;
  network.on("Network.responseReceived", ({ response }) => {
    bytes += response.encodedDataLength;
  });
  network.on("Network.dataReceived", ({ encodedDataLength }) => {
    bytes += encodedDataLength;
  });
  await network.send("Network.enable");
  const began = Date.now();
  await page.goto(pageURL, { waitUntil: "commit" });
  const took = (await page.evaluate(paintedWith, [".headline", "of 2,000 releases"])) - began;
  return { page, took, bytes: () => bytes };
}

async function watches() {
  const lines = (await kubectl("get", "--raw", "/metrics")).split("\n");
  const open = lines.filter((line) => /^apiserver_longrunning_requests\{.*verb="WATCH"/.test(line));
  return open.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

async function changes(page, round) {
  const times = [];
  for (let i = 0; i < 20; i++) {
    const message = `Change ${round}.${i}.`;
    const conditions = [
      { type: "Install", status: "False", reason: "ErrorUpdateService", message, lastTransitionTime: "2026-01-01T00:00:00Z" },
    ];
    const painted = page.evaluate(paintedWith, [".releases tbody", message]);
    began = Date.now();
    await control("status", "service-0040", JSON.stringify({ ready: false, conditions }));
    times.push((await painted) - began);
    await page.waitForTimeout(500);
  }
  return spread(times);
}

await (await open()).page.close();
const before = await watches();
const loads = [];
for (let i = 0; i < 5; i++) {
  loads.push(await open());
  await loads[i].page.close();
}
console.log(
  `The overview of 2,000 releases: ${spread(loads.map((load) => load.took))}, ${Math.round(Math.max(...loads.map((load) => load.bytes())) / 1000)} KB`,
);
const { page } = await open();
console.log(`Rows drawn: ${await page.locator("tbody tr").count()}`);
await keepPicture(page, "overview-2000", false);
await page.keyboard.press("End");
await page.getByRole("link", { name: "service-1998" }).waitFor();
await page.evaluate(() => scrollTo(0, 0));
console.log(`A change, from the request to the API server until it is painted: ${await changes(page, 1)}`);
for (let tabs = 1; tabs < 20; tabs++) await open();
console.log(`Watches on the API server: ${before} with no tab, ${await watches()} with 20`);
console.log(`A change, with all 20 tabs drawing it on this machine: ${await changes(page, 2)}`);
console.log(`The service's peak memory: ${Math.round((await control("memory")) / 2 ** 20)} MiB`);
await browser.close();
