// The suite over the runs. The series and their steps are those of `rewind-bench history`.

const FEWEST_RUNS_FOR_A_STEP = 6;

/** A label, or a version, as a table has room for it: a whole commit hash is cut as git cuts it.
 * @param {string} build */
function shortBuild(build) {
    return build.replace(/\b([0-9a-f]{10})[0-9a-f]{30}\b/, "$1");
}

/**
 * @param {Series} series @param {Step[]} steps @param {number} current
 * @param {(run: SeriesRun) => {rate?: number, interval?: StatedInterval}} figureOf
 */
function seriesChart(series, steps, current, figureOf) {
    const points = series.runs.flatMap((run, place) => {
        const { rate, interval } = figureOf(run);
        const started = showDate(run.timestamp);
        const about = [run.build, started, `${showRate(rate)} MGas/s`];
        const point = {
            place,
            value: rate ?? 0,
            interval: endsOf(interval),
            title: about.filter(Boolean).join(" · "),
            tick: block("history").label ? shortBuild(run.build) : started.slice(0, 10),
            tone: run.run_id === idOf(current) ? "current" : "",
        };
        return rate ? [point] : [];
    });
    const marks = steps.toReversed().flatMap((step) => {
        const place = series.runs.findIndex((run) => run.run_id === step.run_id);
        const at = points.findIndex((point) => point.place >= place);
        const { before_mgas_per_s: before, after_mgas_per_s: after, ratio } = step;
        return at > 0 ? [{ at, before, after, ratio }] : [];
    });
    return points.length > 1 ? trendChart(points, marks) : [];
}

/** @param {Record<string, string>} kept what a link to a step's run keeps of the address
 * @returns {Column<Step>[]} */
function stepColumns(kept) {
    const change = (/** @type {Step} */ { ratio }) =>
        el("span", `badge ${ratio > 1 ? "bad" : "good"}`, showChange(ratio));
    const runLink = (/** @type {Step} */ { run_id }) => {
        const href = viewAddress("history", { ...kept, run: run_id });
        return runWithId(run_id) < 0 ? run_id : el("a", { href }, runLabel(runWithId(run_id)));
    };
    const compareLink = (/** @type {Step} */ { previous_run_id: a, run_id: b }) =>
        pairOf(a, b) >= 0 &&
        el("a", { class: "more", href: viewAddress("compare", { a, b, run: b }) }, "Compare");
    const builds = (/** @type {Step} */ { previous_build, build }) =>
        build === previous_build
            ? build && `${shortBuild(build)} (unchanged)`
            : `${shortBuild(previous_build)} → ${shortBuild(build)}`;
    return [
        { title: "Step", kind: "", key: (s) => s.ratio, cell: change },
        { title: block("history").label ?? "Version", kind: "text", cell: builds },
        { title: "Run", kind: "text wide", key: (s) => s.run_id, cell: runLink },
        numberColumn("MGas/s before", (s) => s.before_mgas_per_s, showRate),
        numberColumn("After", (s) => s.after_mgas_per_s, showRate),
        { title: "", kind: "wide", cell: compareLink },
    ];
}

/** @param {Series} series @param {Step[]} steps @param {Record<string, string>} kept */
function stepsTable(series, steps, kept = {}) {
    if (steps.length > 0) return plainTable("Steps", stepColumns(kept), steps);
    const count = series.runs.length;
    const tooFew = `It takes ${FEWEST_RUNS_FOR_A_STEP} like runs to show a step, and this series has ${count}.`;
    const none = `No lasting step in ${showCounted(count, "run")}.`;
    return el("p", "muted", count < FEWEST_RUNS_FOR_A_STEP ? tooFew : none);
}

/** @param {Series} series @param {number} current */
function suiteTrendCard(series, current) {
    const steps = series.changes.filter((step) => step.test === null);
    const last = series.runs.findLast(({ run_id }) => runWithId(run_id) >= 0)?.run_id ?? "";
    const href = viewAddress("history", { run: last });
    return card(
        `Series ${series.number}: ${series.title}`,
        `The geometric mean of the tests' MGas/s, in ${showCounted(series.runs.length, "run")}.`,
        ...seriesChart(series, steps, current, (run) => ({ rate: run.mgas_per_s ?? undefined })),
        stepsTable(series, steps),
        ...series.differences.map((text) => el("p", "muted", `Kept apart because ${text}.`)),
        series !== seriesOf(current) && el("a", { class: "more", href }, "Choose this series"),
    );
}

/** @param {Series} series @param {number} run @returns {Child[]} */
function testSteps(series, run) {
    const rows = series.changes.flatMap((step) => {
        const verdict = step.ratio > 1 ? "slower" : "faster";
        return step.test === null ? [] : [{ ...step, name: step.test, verdict }];
    });
    if (rows.length === 0) return [];
    /** @type {Column<(typeof rows)[0]>[]} */
    const columns = [nameColumn(run), ...stepColumns({})];
    const table = new ListingTable({
        id: "history",
        noun: "step",
        rows,
        columns,
        csv: {
            name: (s) => s.name,
            ratio: (s) => s.ratio,
            run_id: (s) => s.run_id,
            previous_build: (s) => s.previous_build,
            build: (s) => s.build,
            before_mgas_per_s: (s) => s.before_mgas_per_s,
            after_mgas_per_s: (s) => s.after_mgas_per_s,
        },
    });
    const element = table.element("Steps of tests");
    element.prepend(el("h2", "", `Steps of single tests in series ${series.number}`));
    return [element];
}

/** @param {number} run @returns {Child[]} */
function historyView(run) {
    const name = stateOf("test");
    if (name !== null) return testView(name, run);
    const { label, series: all } = block("history");
    const series = seriesOf(run);
    const order = label ? `the label ${label}` : "their start";
    const note = `Like runs form a series, in the order of ${order}. A step is a change that lasted.`;
    return [
        el("div", "heading", el("h1", "", "The suite's history"), el("p", "muted", note)),
        testPicker(run),
        series
            ? suiteTrendCard(series, run)
            : notice("warn", `This run lacks the label ${label}, so it is in no series.`),
        ...(series ? testSteps(series, run) : []),
        ...all.filter((other) => other !== series).map((other) => suiteTrendCard(other, run)),
    ];
}
