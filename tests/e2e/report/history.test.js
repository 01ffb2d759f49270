// The History view: the suite's trend, one test's, and that both are those of `history`.
const assert = require("node:assert/strict");
const {
    arrive,
    bench,
    cells,
    chooseRun,
    click,
    mainText,
    once,
    pageTest,
    see,
    show,
    texts,
} = require("./browser.js");
const { measured, writeRun } = require("./runs.js");

const STEPS = "[aria-label=Steps]";

/** Of 20 nights, the 13th has a slower build, and the 6th a slow machine. Another host ran first. */
const nightly = once(() => {
    for (let night = 0; night <= 20; night++) {
        const slowness =
            (night >= 13 ? 1.04 : 1) * (night === 6 ? 1.3 : 1) * (1 + Math.sin(7 * night) / 500);
        const tests = ["a", "b", "c"].map((name, i) => [
            name,
            measured(10 * (i + 1) * slowness, 1, 0),
        ]);
        const config = {
            system: { hostname: night ? "bench-1" : "laptop" },
            metadata: { labels: { commit: `build-${night}` } },
        };
        writeRun("nightly", { start: 86400 * (night + 1), tests, config });
    }
    bench("report", "nightly", "--by", "commit", "--runs", "21", "--out", "nightly.html");
    return "nightly.html";
});

pageTest("History opens on the suite, with the series and steps of history", nightly, async () => {
    const { series, changes } = JSON.parse(
        bench("history", "nightly", "--by", "commit", "--format", "json"),
    );
    await show("History");
    assert.deepEqual(
        (await texts("h2")).filter((title) => title.startsWith("Series")),
        series.map((s) => `Series ${s.number}: ${s.title}`),
    );
    assert.equal((await texts(".trend .dot")).length, 20);
    const slower = `${(100 * (changes[0].ratio - 1)).toFixed(1)}% slower`;
    assert.match(slower, /^(3\.[89]|4\.[0-2])%/);
    assert.deepEqual(await texts(".trend .step"), [slower]);
    assert.deepEqual(
        (await cells(STEPS)).map((row) => row.slice(0, 2)),
        [[slower, "build-12 → build-13"]],
    );
    assert.deepEqual(
        (await cells('[aria-label="Steps of tests"]')).map(([name]) => name),
        changes.slice(1).map(({ test }) => test),
    );
    assert.match(await mainText(), /the host differs: laptop in series 2, bench-1 in series 1/);

    await click(`${STEPS} a`, "Compare");
    await arrive("Compare");
    assert.match((await texts("#pair option:checked"))[0], /^A: #13 .* B: #14 /);
});

pageTest("in History, another run leaves the subject as it is", nightly, async () => {
    await show("History");
    await chooseRun(3);
    assert.deepEqual(await texts("h1"), ["The suite's history"]);
    await click("td a", "b");
    await see("h1", "b");
    assert.equal((await cells(STEPS))[0][1], "build-12 → build-13");
    assert.equal((await texts(".trend .dot")).length, 20, "the other host's run is not drawn");
    await chooseRun(20);
    assert.deepEqual(await texts("h1"), ["b"]);
    assert.match(await mainText(), /MGas\/s in series 2: geth on laptop/);
});

pageTest("going to a test that does not exist says so", nightly, async (page) => {
    await show("History");
    assert.deepEqual(await texts("[role=alert]"), [""]);
    await page.keyboard.type("/zebra\n");
    assert.deepEqual(await texts("[role=alert]"), ['No test of this run matches "zebra".']);
    assert.deepEqual(await texts("h1"), ["The suite's history"]);
});
