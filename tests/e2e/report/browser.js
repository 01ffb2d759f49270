// The headless browser that the page's tests share, and the steps that a user takes in it.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const [KIND, PROGRAM] = process.argv.slice(2);
const DOWNLOADS = path.resolve("downloads");
const PATIENCE_MS = 60_000;
// Firefox plays a system with dark colours, and Chromium one with light colours.
const SYSTEM_IS_DARK = KIND === "firefox";
const LAUNCH_OPTIONS = {
    chrome: {
        args: ["--disable-gpu", "--disable-quic", ...(process.getuid() ? [] : ["--no-sandbox"])],
        downloadBehavior: { policy: "allow", downloadPath: DOWNLOADS },
    },
    firefox: {
        extraPrefsFirefox: {
            "browser.download.alwaysOpenPanel": false,
            "browser.download.dir": DOWNLOADS,
            "browser.download.folderList": 2,
            "ui.systemUsesDarkTheme": 1,
        },
    },
};

let browser;
let page;
let problems = [];

before(async () => {
    fs.mkdirSync(DOWNLOADS);
    browser = await puppeteer.launch({
        browser: KIND,
        executablePath: PROGRAM,
        timeout: PATIENCE_MS,
        ...LAUNCH_OPTIONS[KIND],
    });
    page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => {
        const isOwn = request.isNavigationRequest() || /^(data|blob):/.test(request.url());
        if (!isOwn) problems.push(request.url());
    });
});
after(() => browser?.close());

function bench(...args) {
    return execFileSync("rewind-bench", args, { encoding: "utf8", stdio: "pipe" });
}

/** Lets several tests share what `make` returns. */
function once(make) {
    let made;
    return () => {
        made ??= make();
        return made;
    };
}

/** Loads a file anew, as a link from elsewhere would. */
async function open(file, hash = "") {
    await page.goto(`${pathToFileURL(file).href}?${performance.now()}${hash}`);
}

/** A test in which the page may log nothing, throw nothing and load nothing.
 * `makeReport` returns the page's file, and `body` gets Puppeteer's page. */
function pageTest(name, makeReport, body) {
    test(name, async () => {
        problems = [];
        await page.setViewport({ width: 1280, height: 800 });
        await open(makeReport());
        await body(page);
        assert.deepEqual(problems, []);
    });
}

/** Waits until `probe` gives something, and returns that. */
async function until(probe, what = `${probe}`) {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(5)) {
        const found = await probe();
        if (found) return found;
    }
    assert.fail(`never came: ${what}`);
}

const texts = (selector) =>
    page.evaluate((s) => [...document.querySelectorAll(s)].map((e) => e.textContent), selector);
const mainText = async () => (await texts("main"))[0];
const names = () => texts("tbody td:first-child");
const cells = (table = "table") =>
    page.evaluate(
        (s) =>
            [...document.querySelectorAll(`${s} tbody tr`)].map((row) =>
                [...row.cells].map((cell) => cell.textContent),
            ),
        table,
    );

/** Waits for an element with exactly that text. */
const see = (selector, text) =>
    until(async () => (await texts(selector)).includes(text), `${selector} with "${text}"`);
const arrive = (view) => see("nav [aria-current]", view);

/** Clicks, with the mouse, the element that has exactly that text. */
async function click(selector, text) {
    const point = await page.evaluate(
        (s, wanted) => {
            const found = [...document.querySelectorAll(s)].find((e) => e.textContent === wanted);
            found.scrollIntoView({ block: "nearest", inline: "nearest" });
            const box = found.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        },
        selector,
        text,
    );
    await page.mouse.click(...point);
}

async function show(view) {
    await click("nav a", view);
    await arrive(view);
}

/** Chooses the option at `index` of a list, and waits until the page has followed. */
function choose(selector, index) {
    return page.evaluate(
        (s, i) =>
            new Promise((resolve) => {
                const list = document.querySelector(s);
                addEventListener("hashchange", () => resolve(), { once: true });
                list.selectedIndex = i;
                list.dispatchEvent(new Event("change", { bubbles: true }));
            }),
        selector,
        index,
    );
}

/** The newest run has the index 0. */
const chooseRun = (index) => choose("#run", index);

async function savedCsv() {
    await click("button", "Save CSV");
    const isWhole = (file) => file.endsWith(".csv") && fs.statSync(`${DOWNLOADS}/${file}`).size > 0;
    const name = await until(() => fs.readdirSync(DOWNLOADS).find(isWhole));
    const text = fs.readFileSync(`${DOWNLOADS}/${name}`, "utf8");
    fs.rmSync(`${DOWNLOADS}/${name}`);
    return { name, lines: text.trim().split("\r\n") };
}

module.exports = {
    SYSTEM_IS_DARK,
    arrive,
    bench,
    cells,
    choose,
    chooseRun,
    click,
    mainText,
    names,
    once,
    open,
    pageTest,
    savedCsv,
    see,
    show,
    texts,
    until,
};
