// One test: its history over the runs, and its samples, resources and block log in one of them.

const SUGGESTIONS = 30;

/** @typedef {{run: number, test: Test}} Appearance */

/** @param {number} run */
function testPicker(run) {
    const { tests } = block("table", run);
    const placeholder = "Go to a test  ( / )";
    const input = el("input", { type: "search", list: "names", "aria-label": "Test", placeholder });
    const names = el("datalist", { id: "names" });
    const answer = el("p", { class: "notice warn", role: "alert" });
    const suggest = () => {
        const found = matchingRows(tests, input.value).slice(0, SUGGESTIONS);
        fill(names, ...found.map((test) => el("option", { value: test.name })));
        fill(
            answer,
            found.length === 0 && input.value && `No test of this run matches "${input.value}".`,
        );
    };
    const go = () => {
        const test = named(tests, input.value) ?? matchingRows(tests, input.value)[0];
        if (test && input.value) location.hash = viewAddress("history", { test: test.name });
    };
    input.addEventListener("input", suggest);
    input.addEventListener("change", go);
    suggest();
    return el("div", "pile", el("div", "controls", input, names), answer);
}

/** The test's figures in those runs of a series that the page has, and its steps in all of them.
 * @param {string} name @param {Series} series @param {number} current */
function testTrendCard(name, series, current) {
    const testIn = (/** @type {SeriesRun} */ { run_id }) =>
        runWithId(run_id) < 0 ? undefined : named(block("table", runWithId(run_id)).tests, name);
    const steps = series.changes.filter((step) => step.test === name);
    const caches = new Set(series.runs.flatMap((run) => testIn(run)?.caches ?? []));
    const unlike =
        "This test's caches differ between these runs, so a change need not be the client's.";
    return card(
        "History",
        `MGas/s in series ${series.number}: ${series.title}.`,
        caches.size > 1 && notice("warn", unlike),
        ...seriesChart(series, steps, current, (run) => testIn(run) ?? {}),
        stepsTable(series, steps, { test: name }),
    );
}

/** @param {string} name */
function appearancesCard(name) {
    const appearances = block("index").runs.flatMap((_, run) => {
        const test = named(block("table", run).tests, name);
        return test ? [{ run, test }] : [];
    });
    const link = (/** @type {number} */ run) =>
        el("a", { href: address({ run: idOf(run) }) }, runLabel(run));
    /** @type {Column<Appearance>[]} */
    const columns = [
        { title: "Run", kind: "text", cell: ({ run }) => link(run) },
        { title: "Series", kind: "wide", cell: ({ run }) => showCount(seriesOf(run)?.number) },
        { title: "Strategy", kind: "wide", cell: ({ run }) => block("table", run).strategy },
        { title: "Caches", kind: "wide", cell: ({ test }) => test.caches },
        { title: "Verdict", kind: "", cell: ({ test }) => badge(test.verdict) },
        numberColumn("MGas/s", ({ test }) => test.rate, showRate, "key"),
        intervalColumn("95% interval", ({ test }) => test.interval, showRate, "wide"),
        numberColumn("Samples", ({ test }) => test.samples, showCount),
    ];
    const note = "Runs of different series were measured under different conditions.";
    const isMixed = new Set(appearances.map(({ run }) => seriesOf(run))).size > 1;
    return card(
        "In each run",
        isMixed ? note : "",
        plainTable("Runs", columns, appearances.toReversed()),
    );
}

/** @param {Test} test @param {number} run */
function testCards(test, run) {
    const detail = named(block("details", run).tests, test.name);
    const points = (detail?.times_ns ?? []).map((ns) => ({ value: ns, title: showTime(ns) }));
    const label = points.map((point) => point.title).join(", ");
    const log = flatten(dig(block("logs", run), test.name));
    const sampled = test.samples > 1 ? ", in the sample of median time" : "";
    const measured = el(
        "div",
        "pile",
        points.length > 1 &&
            card(
                "Samples",
                "The payloads' time, in the order taken.",
                timeline(label, points, showTime),
            ),
        countersCard(
            "Resources",
            `What the client used in the test step${sampled}.`,
            detail?.resource_totals,
        ),
    );
    const note = `The client's own record of the measured block${test.samples > 1 ? ", in the last sample" : ""}.`;
    return el(
        "div",
        "columns top",
        measured,
        log.length > 0 && card("Block log", note, facts(log)),
    );
}

/** @param {Test} test */
function testTiles(test) {
    const interval = test.interval && `95% interval ${showInterval(test.interval, showRate)}`;
    return el(
        "div",
        "tiles",
        tile("Rate", showRate(test.rate), "MGas/s", interval),
        tile("Time", showTime(test.time_ns), "", test.samples > 1 && "the median"),
        tile("Gas", showGas(test.gas), "", showCount(test.gas)),
        tile(
            "Verdict",
            test.verdict.replace("_", " "),
            "",
            showCounted(test.samples, "sample"),
            toneOf(test.verdict),
        ),
    );
}

/** @param {string} name @param {number} run @returns {Child[]} */
function testView(name, run) {
    const test = named(block("table", run).tests, name);
    const trouble = test ? troubleOf(test) : "This run does not have that test.";
    const remark = test && remarkOn(test, run);
    const series = seriesOf(run);
    const suite = el("a", { class: "more", href: viewAddress("history") }, "The suite's history");
    return [
        el(
            "div",
            "heading",
            el("h1", "", name),
            el("p", "muted", `Run ${runLabel(run)} · `, suite),
        ),
        testPicker(run),
        trouble !== "" && el("p", "notice warn lines", trouble),
        remark && notice("warn", `Remark: ${remark}.`),
        test && testTiles(test),
        series && testTrendCard(name, series, run),
        test && testCards(test, run),
        appearancesCard(name),
    ];
}
