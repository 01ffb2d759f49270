// The views that list a run's tests: all of them, and those that went wrong.

/** @param {number} run @returns {Column<{name: string}>} */
function nameColumn(run) {
    return { title: "Test", kind: "text", key: (t) => t.name, cell: (t) => testLink(t.name, run) };
}

/** @returns {Column<{verdict: string}>} */
function verdictColumn() {
    return { title: "Verdict", kind: "", key: (t) => t.verdict, cell: (t) => badge(t.verdict) };
}

/** @template Row @param {(row: Row) => string | undefined} remark @returns {Column<Row>} */
function remarkColumn(remark) {
    return { title: "Remark", kind: "text muted", key: remark, cell: remark };
}

/** Whether a test's caches were not of its run's one kind.
 * @param {Test} test @param {number} run */
function hasOtherCaches({ caches }, run) {
    return caches === "mixed" || (caches !== undefined && caches !== block("table", run).caches);
}

/** What sets a test's figure apart from the others of its run, if anything does.
 * @param {Test} test @param {number} run */
function remarkOn(test, run) {
    const remarks = [
        hasOtherCaches(test, run) && `${test.caches} caches`,
        test.unrested &&
            `not at rest in ${test.unrested} of ${showCounted(test.samples, "sample")}`,
        test.disturbed &&
            `disturbed in ${test.disturbed} of ${showCounted(test.samples, "sample")}`,
        test.blocks && `covers ${test.blocks} blocks`,
    ];
    return remarks.filter(Boolean).join("; ") || undefined;
}

/** @param {number} run @returns {Child[]} */
function testsView(run) {
    const { tests, rate, verdicts } = block("table", run);
    const details = block("details", run).tests;
    const used = (/** @type {string} */ key) => (/** @type {Test} */ test) =>
        named(details, test.name)?.resource_totals?.[key];
    const scale = logScale((rate?.min ?? 1) / 1.3, (rate?.max ?? 1) * 1.3);
    /** @type {Column<Test>[]} */
    const columns = [
        nameColumn(run),
        ...(verdicts.ok < tests.length ? [verdictColumn()] : []),
        numberColumn("MGas/s", (t) => t.rate, showRate, "key"),
        intervalColumn("95% interval", (t) => t.interval, showRate),
        {
            title: "Log scale",
            kind: "plot wide",
            cell: (t) => !!t.rate && dotPlot(t.rate, endsOf(t.interval), scale),
        },
        numberColumn("Samples", (t) => t.samples || undefined, showCount),
        numberColumn("Time", (t) => t.time_ns, showTime),
        numberColumn("Gas", (t) => t.gas, showGas),
        numberColumn("CPU", used("cpu_usec"), (usec) => showCounter("_usec", usec)),
        numberColumn("Read", used("disk_read_bytes"), showBytes),
        numberColumn("Written", used("disk_write_bytes"), showBytes),
        remarkColumn((t) => remarkOn(t, run)),
    ];
    const resources = Object.keys(block("details", run).resource_totals ?? {});
    const table = new ListingTable({
        id: "tests",
        rows: tests,
        columns,
        csv: {
            name: (t) => t.name,
            verdict: (t) => t.verdict,
            mgas_per_s: (t) => t.rate,
            low: (t) => endsOf(t.interval)?.[0],
            high: (t) => endsOf(t.interval)?.[1],
            samples: (t) => t.samples,
            time_ns: (t) => t.time_ns,
            gas: (t) => t.gas,
            ...Object.fromEntries(resources.map((key) => [key, used(key)])),
            reason: (t) => t.reason,
            remark: (t) => remarkOn(t, run),
        },
    });
    return [runHeading(run), table.element("Tests")];
}

/** Why a test has no figure, and what else happened to it.
 * @param {Test} test */
function troubleOf(test) {
    const resets = (test.full_resets ?? []).map((cause) => `a full reset came before it: ${cause}`);
    const retried = test.retried && "a payload was sent more than once";
    return [test.reason, retried, ...resets].filter(Boolean).join("; ");
}

/** @param {number} run @returns {Child[]} */
function failuresView(run) {
    const { tests, unlisted } = block("table", run);
    const rows = tests
        .map((test) => ({ ...test, reason: troubleOf(test) }))
        .filter((test) => test.verdict !== "ok" || test.reason);
    const table = new ListingTable({
        id: "failures",
        rows,
        columns: [
            nameColumn(run),
            verdictColumn(),
            {
                title: "Reason",
                kind: "reason",
                key: (t) => t.reason,
                cell: (t) => folded(t.reason),
            },
        ],
        csv: { name: (t) => t.name, verdict: (t) => t.verdict, reason: (t) => t.reason },
    });
    return [
        runHeading(run),
        unlisted > 0 &&
            notice(
                "warn",
                `${showCounted(unlisted, "test")} never ran; the results do not name them.`,
            ),
        rows.length > 0 && table.element("Failures"),
        rows.length + unlisted === 0 && notice("good", "No test failed."),
    ];
}
