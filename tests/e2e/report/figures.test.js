// The page's figures, and what it makes of hostile, odd and large results.
const assert = require("node:assert/strict");
const {
    SYSTEM_IS_DARK,
    arrive,
    bench,
    cells,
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
} = require("./browser.js");
const { broken, measured, step, writeRun } = require("./runs.js");

const HOSTILE = [
    "</script><script>document.title='owned'</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(1)>',
    "__proto__",
    "a&view=run#%zz+b",
    "=1+1",
    " @SUM(A1)",
    '-2,"x"',
    "w".repeat(600),
];

const runs = {};

const ordinary = once(() => {
    const tests = (slow) =>
        Array.from({ length: 12 }, (_, i) => [
            `op/${i}.txt`,
            measured(i === 2 ? slow : 20 + 10 * i),
        ]);
    runs.a = writeRun("ordinary", { start: 100, tests: [...tests(40), ["late.txt", measured(5)]] });
    runs.b = writeRun("ordinary", {
        start: 200,
        tests: [...tests(400), ["late.txt", broken("failed", "the payload was INVALID")]],
        logs: [["op/2.txt", { timing: { execution_ms: 391.5 } }]],
        rewind: { wall_ns: 20e9, phases_ns: { setup: 2e9, test: 5e9, boot: 1e9, idle_wait: 2e9 } },
        config: {
            instance: {
                id: "geth",
                checkpoint_restore_strategy_options: { restore_in_place: true },
            },
        },
    });
    bench("report", "ordinary", "--out", "ordinary.html");
    return "ordinary.html";
});

const hostile = once(() => {
    const [script] = HOSTILE;
    for (const start of [1, 2]) {
        writeRun("hostile", {
            start,
            id: script,
            tests: [
                ...HOSTILE.map((name, i) => [name, measured(100 - 10 * i)]),
                ["turned\u202etxt", broken("cached", script)],
            ],
            logs: [[script, { [script]: script }]],
            config: { metadata: { labels: Object.fromEntries(HOSTILE.map((t) => [t, t])) } },
            rewind: { strategy: script, phases_ns: { [script]: 1 }, counters: { [script]: 1 } },
        });
    }
    bench("report", "hostile", "--out", "hostile.html");
    return "hostile.html";
});

const ends = (i, digits) => (i ? `${i.low.toFixed(digits)} – ${i.high.toFixed(digits)}` : "");

pageTest("the table has the figures of summary", ordinary, async () => {
    const summary = JSON.parse(bench("summary", runs.b, "--format", "json"));
    const expected = summary.tests.map((t) => [
        t.name,
        t.verdict,
        t.mgas_per_s?.toFixed(2) ?? "",
        ends(t.mgas_per_s_interval, 2),
    ]);
    assert.match(expected[1][3], /^7\d\.\d\d – 7\d\.\d\d$/);
    await show("Tests");
    assert.deepEqual(
        (await cells()).map((row) => row.slice(0, 4)),
        expected,
    );
});

pageTest("A against B has the figures of compare", ordinary, async () => {
    const compared = JSON.parse(bench("compare", runs.a, runs.b, "--format", "json"));
    await show("Compare");
    const shown = (await cells()).map((row) => [row[0], row[3], row[5], row[7]]);
    assert.deepEqual(
        shown.toSorted(),
        compared.tests
            .map((t) => [
                t.name,
                t.ratio?.toFixed(3) ?? "",
                ends(t.corrected_interval, 3),
                t.verdict,
            ])
            .toSorted(),
    );
    assert.deepEqual(
        [shown[0][0], shown[0][3], shown.at(-1)[3]],
        ["op/2.txt", "slower", "fails only in B"],
    );
    assert.equal((await texts(".figure"))[1], `${compared.suite.ratio.toFixed(3)} ×`);
});

pageTest(
    "the overview has the slowest, the spread, the time with its waits, and the failures",
    ordinary,
    async () => {
        assert.deepEqual((await texts(".ranking a")).slice(0, 2), ["op/2.txt", "op/11.txt"]);
        assert.equal(
            (await texts(".histogram span")).reduce((sum, count) => sum + Number(count), 0),
            12,
        );
        assert.deepEqual(await texts(".legend > span"), [
            "Reset 9.60 s 48%",
            "Waiting for the client 2.00 s 10%",
            "Setup 2.00 s 10%",
            "Test 5.00 s 25%",
            "Other 1.40 s 7%",
        ]);
        assert.match(await mainText(), /restore_in_place true.*late.txt the payload was INVALID/);
    },
);

pageTest(
    "the keyboard leads through search and sorting to a test's history",
    ordinary,
    async (page) => {
        for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
        await arrive("Tests");
        await page.keyboard.type("/OP/ 2");
        assert.deepEqual(await names(), ["op/2.txt"]);
        for (const key of ["Backspace", "1", "Tab", "Tab", "Tab", "Enter"])
            await page.keyboard.press(key);
        assert.deepEqual(await names(), ["op/1.txt", "op/10.txt", "op/11.txt"]);
        await page.keyboard.press(" ");
        assert.deepEqual(await texts("[aria-sort=descending]"), ["Test"]);
        const headers = (await texts("th button")).length;
        for (let i = 0; i < headers; i++) await page.keyboard.press("Tab");
        await page.keyboard.press("Enter");
        await arrive("History");
        assert.deepEqual(await texts("h1"), ["op/11.txt"]);

        await page.keyboard.type("/op/2\n");
        await see("h1", "op/2.txt");
        assert.deepEqual(
            (await cells("[aria-label=Runs]")).map((row) => Math.round(row[5] / 75)),
            [1, 10],
        );
        assert.match(await mainText(), /cpu_usec1.50 ms.*timing.execution_ms391.5/);

        await page.evaluate(() => history.go(-2));
        await arrive("Tests");
        assert.deepEqual(await names(), ["op/11.txt", "op/10.txt", "op/1.txt"]);
    },
);

pageTest("another run can be chosen", ordinary, async () => {
    await show("Failures");
    assert.deepEqual(await cells(), [["late.txt", "failed", "the payload was INVALID"]]);
    await chooseRun(1);
    await see(".notice", "No test failed.");
});

pageTest("hostile text stays text, and no view is wider than a phone", hostile, async (page) => {
    await page.setViewport({ width: 360, height: 700 });
    for (const view of await texts("nav a")) {
        await show(view);
        assert.ok((await mainText()).includes(HOSTILE[0]), view);
        assert.equal((await texts("img, main script")).length, 0, view);
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, view);
    }
    await show("Tests");
    assert.deepEqual(await names(), ["turned\\u202etxt", ...HOSTILE]);
    await click("td a", HOSTILE[4]);
    await arrive("History");
    assert.deepEqual(await texts("h1"), [HOSTILE[4]]);
});

pageTest("no cell of a CSV file is a formula, and numbers stay numbers", hostile, async () => {
    await show("Tests");
    const { lines } = await savedCsv();
    assert.equal(lines.length, HOSTILE.length + 2);
    const firstCells = lines.slice(7, 10).map((line) => line.split(',"ok",')[0]);
    assert.deepEqual(firstCells, [`"'=1+1"`, `"' @SUM(A1)"`, `"'-2,""x"""`]);
    assert.match(lines[7], /,-4096,/);
});

pageTest(
    "the theme follows the system, and then the button, also after a reload",
    ordinary,
    async (page) => {
        const isDark = () =>
            page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/) < 50);
        assert.equal(await isDark(), SYSTEM_IS_DARK);
        await page.click("#theme");
        assert.equal(await isDark(), !SYSTEM_IS_DARK);
        await open(ordinary());
        assert.equal(await isDark(), !SYSTEM_IS_DARK);
        await page.click("#theme");
        assert.equal(await isDark(), SYSTEM_IS_DARK);
    },
);

function reportOnBenchmarkoor() {
    const tests = [
        ["good.txt", { steps: { setup: step(999e6), test: step(60e6) } }],
        ["bad.txt", { steps: { test: step(1e6, 1) } }],
    ];
    const config = { status: "cancelled", test_counts: { total: 5 } };
    bench(
        "report",
        writeRun("theirs", { start: 1, tests, config, rewind: null }),
        "--out",
        "theirs.html",
    );
    return "theirs.html";
}

pageTest(
    "a run of benchmarkoor's claims nothing that it did not record",
    reportOnBenchmarkoor,
    async () => {
        assert.deepEqual(await texts(".figure"), [
            "500.00 MGas/s",
            "500.00 MGas/s",
            "1 of 5",
            "10.0 s ",
        ]);
        assert.match(
            await mainText(),
            /status is cancelled.*gives no interval.*did not time its resets/,
        );
        await show("Failures");
        assert.match(await mainText(), /3 tests never ran.*1 of 2 calls failed in the test step/);
        await show("Compare");
        assert.match(await mainText(), /needs two runs/);
    },
);

// B is a tenth slower in four captures of five, but both runs have the same median.
function reportOnInterleavedRuns() {
    const ids = ["old", "new"];
    for (const [side, id] of ids.entries()) {
        const test = measured(10, 20);
        for (const [i, sample] of test.rewind.samples.entries()) {
            sample.capture = Math.floor(i / 4) + 1;
            sample.time_ns = sample.capture * (side && sample.capture !== 3 ? 11e7 : 10e7);
        }
        const rewind = { interleaved: ids.map((_, i) => `${i + 1}_0000abcd_geth`) };
        writeRun("pairs", { start: side + 1, id, rewind, tests: [["a.txt", test]] });
    }
    bench("report", "pairs", "--out", "pairs.html");
    return "pairs.html";
}

pageTest("the rates beside a ratio of pairs agree with it", reportOnInterleavedRuns, async () => {
    await show("Compare");
    assert.deepEqual((await cells())[0].slice(1, 4), ["103.89", "96.26", "1.079"]);
});

function reportOnNoisyRuns() {
    const noisy = measured(10, 2);
    noisy.rewind.samples[1].time_ns *= 10;
    for (const start of [1, 2]) writeRun("noisy", { start, tests: [["noisy.txt", noisy]] });
    bench("report", "noisy", "--out", "noisy.html");
    return "noisy.html";
}

pageTest("an interval that says nothing is shown as such", reportOnNoisyRuns, async () => {
    await show("Tests");
    assert.equal((await cells())[0][2], "too wide");
    assert.match((await savedCsv()).lines[1], /^"noisy.txt","ok",[\d.]+,,,2,/);
    await show("Compare");
    assert.deepEqual((await cells())[0].slice(3, 6), ["1.000", "too wide", "too wide"]);
    await click("td a", "noisy.txt");
    await arrive("History");
    assert.match(await mainText(), /95% interval too wide/);
});

function reportOnUnlikeSamples() {
    const taken = (conditions) => {
        const test = measured(10, 2);
        test.rewind.samples = test.rewind.samples.map((s, i) => ({ ...s, ...conditions[i] }));
        return test;
    };
    const [warm, cold] = [{ caches: "warm" }, { caches: "cold" }];
    const rewind = { caches: "warm" };
    const plain = ["a", "b", "c"].map((name) => [name, taken([warm, warm])]);
    writeRun("unlike", { start: 1, rewind, tests: plain });
    const tests = [
        ["a", taken([cold, warm])],
        ["b", taken([{ ...warm, at_rest: false, disturbed: true }, warm])],
        ["c", taken(Array(2).fill({ ...warm, blocks: 3 }))],
    ];
    writeRun("unlike", { start: 2, rewind, tests });
    bench("report", "unlike", "--out", "unlike.html");
    return "unlike.html";
}

pageTest(
    "mixed caches, a client not at rest, a busy host and several blocks are shown",
    reportOnUnlikeSamples,
    async () => {
        const remarks = async () => (await cells()).map((row) => row.at(-1));
        assert.match(
            await mainText(),
            /or mixed, in 1 test.*not at rest in 1 test.*slowed the client in 1 test.*several blocks in 1 test/,
        );
        await show("Tests");
        assert.deepEqual(await remarks(), [
            "mixed caches",
            "not at rest in 1 of 2 samples; disturbed in 1 of 2 samples",
            "covers 3 blocks",
        ]);
        await show("Compare");
        assert.equal((await remarks())[0], "caches warm in A and mixed in B");
        await click("td a", "a");
        await arrive("History");
        assert.match(await mainText(), /Remark: mixed caches.*caches differ between these runs/);
    },
);

function reportOnChains() {
    const rewind = { manifest: { is_chain: true } };
    for (const start of [1, 2]) {
        const tests = Array.from({ length: 40 }, (_, i) => [
            `${i}`,
            measured(i < 2 ? 100 * start : 10 + i),
        ]);
        for (const sample of tests[5][1].rewind.samples) sample.gas /= 3;
        runs[start] = writeRun("chains", { start, rewind, tests });
    }
    bench("report", "chains", "--out", "chains.html");
    return "chains.html";
}

pageTest("two chains have the mean and the tail of compare", reportOnChains, async () => {
    assert.match(await mainText(), /Median.*mixes sizes from 10.0M to 30.0M gas/);
    const { suite, tail } = JSON.parse(bench("compare", runs[1], runs[2], "--format", "json"));
    await show("Compare");
    assert.match(await mainText(), /Mean latency in B.*Slowest 5% of blocks in B/);
    assert.deepEqual((await texts(".figure")).slice(1, 3), [
        `${suite.ratio.toFixed(3)} ×`,
        `${tail.verdict} ${tail.ratio.toFixed(3)} ×`,
    ]);
});

function reportOnOddRuns() {
    const config = { timestamp: 1e30, instance: [null], metadata: { labels: 7 }, system: "x" };
    writeRun("odd", { start: 1, tests: [], config });
    writeRun("odd", {
        start: 2,
        tests: [["x", {}]],
        logs: [["x", null]],
        config: { instance: null },
    });
    bench("report", "odd", "--out", "odd.html");
    return "odd.html";
}

pageTest("runs without tests, or with odd files, show in every view", reportOnOddRuns, async () => {
    for (const index of [1, 0]) {
        await chooseRun(index);
        for (const view of await texts("nav a")) {
            await show(view);
            assert.doesNotMatch(await mainText(), /^$|NaN|undefined|Infinity/, view);
        }
    }
});

function reportOnManyTests() {
    const tests = Array.from({ length: 10_000 }, (_, i) => [`t/${i}.txt`, measured(10 + i, 2)]);
    bench("report", writeRun("many", { start: 1, tests }), "--out", "many.html");
    return "many.html";
}

pageTest(
    "of 10,000 tests one page is drawn, and all are searched and saved",
    reportOnManyTests,
    async (page) => {
        await show("Tests");
        assert.equal((await names()).length, 100);
        await click("button", "Next");
        assert.deepEqual(await texts("[role=status]"), ["101 to 200 of 10,000 tests"]);
        assert.equal((await savedCsv()).lines.length, 10_001);
        await page.type("input", "t/17.");
        assert.deepEqual(await names(), ["t/17.txt"]);
    },
);
