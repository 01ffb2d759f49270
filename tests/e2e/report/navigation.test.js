// Links, Back, and what the page keeps and forgets as a reader moves through it.
const assert = require("node:assert/strict");
const {
    arrive,
    bench,
    cells,
    choose,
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
} = require("./browser.js");
const { broken, measured, writeRun } = require("./runs.js");

const id = (start) => `${start}_0000abcd_geth`;
const chosenPair = async () => (await texts("#pair option:checked"))[0].match(/#\d/g);

/** Runs 1 and 2 are related. Run 3, the newest, is of another suite. */
function writeThreeRuns(results) {
    const tests = (slower, faster) => [
        ["same", measured(10)],
        ["slower", measured(slower)],
        ["faster", measured(faster)],
    ];
    writeRun(results, {
        start: 1,
        tests: [...tests(10, 40), ["dropped", measured(10)], ["broken", measured(10)]],
    });
    writeRun(results, {
        start: 2,
        tests: [...tests(20, 10), ["broken", broken("failed", "INVALID")]],
    });
    writeRun(results, { start: 3, tests: tests(1, 1), config: { suite_hash: "ffff" } });
    bench("report", results, "--out", `${results}.html`);
    return `${results}.html`;
}
const threeRuns = once(() => writeThreeRuns("three"));

pageTest("a link to a run that the page lacks says so", threeRuns, async () => {
    await open(threeRuns(), "#view=failures&run=gone");
    assert.match(await mainText(), /This run is missing.*names the run gone/);
    assert.doesNotMatch(await mainText(), /No test failed/);
    assert.deepEqual(await texts("#run option:checked"), []);
    await click("a", "Go to the newest run");
    await see(".notice", "No test failed.");
});

pageTest(
    "Compare opens on the most related pair, the largest changes first",
    threeRuns,
    async () => {
        await show("Compare");
        assert.deepEqual(await chosenPair(), ["#1", "#2"]);
        assert.deepEqual(await names(), ["faster", "slower", "same", "broken", "dropped"]);
        await click("a", "List them");
        await see("[role=status]", "1 test, out of 5");
        assert.deepEqual(await names(), ["broken"]);
    },
);

pageTest(
    "a link to a comparison holds run ids, and outlives the report",
    () => writeThreeRuns("growing"),
    async (page) => {
        const link = () => page.evaluate(() => location.hash);
        await show("Compare");
        const opened = await link();
        assert.equal(opened, `#view=compare&a=${id(1)}&b=${id(2)}`);
        await choose("#pair", 1);
        const [chosen, pair] = [await link(), await chosenPair()];
        assert.deepEqual(pair, ["#2", "#3"]);

        writeRun("growing", { start: 4, tests: [["same", measured(10)]] });
        bench("report", "growing", "--out", "growing.html");
        await open("growing.html", opened);
        assert.deepEqual(await chosenPair(), ["#1", "#2"]);
        await open("growing.html", chosen);
        assert.deepEqual(await chosenPair(), pair);

        bench("report", "growing", "--runs", "3", "--out", "growing.html");
        await open("growing.html", opened);
        assert.match(await mainText(), new RegExp(`comparison is missing.*does not have ${id(1)}`));
    },
);

pageTest("a search does not outlast its view", threeRuns, async (page) => {
    await show("Tests");
    await page.type("input", "slow");
    assert.deepEqual(await texts("[role=status]"), ["1 test, out of 3"]);
    await click("td a", "slower");
    await arrive("History");
    await show("Compare");
    assert.equal((await names()).length, 5);
    await show("Tests");
    assert.equal((await names()).length, 3);
});

pageTest("a saved CSV file is named after its run and view", threeRuns, async () => {
    await show("Tests");
    assert.equal((await savedCsv()).name, `${id(3)}-tests.csv`);
    await show("Compare");
    assert.equal((await savedCsv()).name, `${id(1)}-${id(2)}-compare.csv`);
});

pageTest(
    "the host's threads take one line for each socket",
    () => {
        const cpu_topology = Array.from({ length: 8 }, (_, id) => ({
            id,
            core: id % 4,
            socket: id % 2,
        }));
        const run = {
            start: 1,
            tests: [["a", measured(10)]],
            config: { system: { cpu_topology } },
        };
        bench("report", writeRun("sockets", run), "--out", "sockets.html");
        return "sockets.html";
    },
    async () => {
        await open("sockets.html", "#view=run");
        const text = await mainText();
        assert.match(text, /socket 0: 2\scores, 4\sthreads\s+socket 1: 2\scores, 4\sthreads/);
        assert.doesNotMatch(text, /"core"/);
    },
);

/** Twelve workloads at 30 sizes each, and a test whose failure has 60 lines. */
const sizedSuite = once(() => {
    const tests = Array.from({ length: 360 }, (_, i) => [
        `op/w${Math.floor(i / 30)}_${30 + (i % 30)}M.txt`,
        measured(1000 - i, 1, 0),
    ]);
    const log = Array.from({ length: 59 }, (_, i) => `log line ${i}`);
    tests.push(["crash.txt", broken("failed", ["the client died ".repeat(30), ...log].join("\n"))]);
    bench("report", writeRun("sized", { start: 1, tests }), "--out", "sized.html");
    return "sized.html";
});

const boxOf = (page, selector) =>
    page.evaluate((s) => document.querySelector(s).getBoundingClientRect().toJSON(), selector);

pageTest(
    "Back returns to the page and the row, under headings that stay",
    sizedSuite,
    async (page) => {
        const row = "tbody tr:nth-child(71)";
        await show("Tests");
        await click("button", "Next");
        await click("button", "Next");
        await page.evaluate(
            (s) => document.querySelector(s).scrollIntoView({ block: "center" }),
            row,
        );
        const [before, [name]] = [await boxOf(page, row), await texts(`${row} a`)];
        assert.equal(Math.round((await boxOf(page, "th")).top), 0);
        await click("td a", name);
        await see("h1", name);
        assert.equal(await page.evaluate(() => scrollY), 0);

        await page.evaluate(() => history.back());
        await see("[role=status]", "201 to 300 of 361 tests");
        assert.equal(Math.round((await boxOf(page, row)).top - before.top) || 0, 0);
        assert.deepEqual(await texts(`${row} a:focus`), [name]);
    },
);

pageTest("a reason of many lines takes one, and opens", sizedSuite, async (page) => {
    assert.ok((await boxOf(page, "details")).height < 30);
    await show("Failures");
    assert.ok((await boxOf(page, "tbody tr")).height < 40);
    await page.click("summary");
    assert.ok((await boxOf(page, "tbody tr")).height > 60 * 15);
    assert.match((await cells())[0][2], /^the client died.*log line 58$/s);
});

pageTest(
    "the overview has the slowest workloads, with their sizes together",
    sizedSuite,
    async () => {
        const expected = Array.from({ length: 10 }, (_, i) => `op/w${i} 30\u00a0sizes`);
        assert.deepEqual(await texts(".ranking .name"), expected);
        assert.equal((await texts(".ranking .number"))[1], (30_000 / 970).toFixed(2));
        assert.equal((await texts(".ranking .dot")).length, 10 * 29);
        await click(".ranking a", "op/w3");
        await see("[role=status]", "30 tests, out of 361");
    },
);
