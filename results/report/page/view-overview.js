// The first view: a run at a glance.

const SLOWEST_SHOWN = 10;
const FAILURES_SHOWN = 5;
const LONG_NAME = 60;
const SAME_SIZE_SHARE = 0.95;

/** @param {number} run */
function wallTime(run) {
    const ended = numberOr0(setting(run, "timestamp_end"));
    const coarse = ended && (ended - numberOr0(setting(run, "timestamp"))) * 1e9;
    return numberOr0(dig(block("table", run).rewind, "wall_ns")) || coarse;
}

/** @param {number} run */
function wallTimeCard(run) {
    const { rewind, status } = block("table", run);
    const details = block("details", run);
    const phases = dig(rewind, "phases_ns");
    const title = "Where the time went";
    if (status === "unfinished")
        return card(title, "The run did not finish, so this is not known.");
    const spent = (/** @type {string} */ step) => numberOr0(dig(phases ?? details.steps_ns, step));
    const parts = [
        { label: "Reset", ns: details.reset_ns, tone: "amber" },
        { label: "Waiting for the client", ns: spent("idle_wait"), tone: "plain" },
        { label: "Setup", ns: spent("setup"), tone: "violet" },
        { label: "Test", ns: spent("test"), tone: "" },
        { label: "Cleanup", ns: spent("cleanup"), tone: "good" },
    ];
    const rest = parts.reduce((left, part) => left - part.ns, wallTime(run));
    parts.push({ label: "Other", ns: rest, tone: "faint" });
    const turns =
        entriesOf(dig(rewind, "interleaved")).length > 1 ? ", the other instances' turns" : "";
    const waiting = spent("idle_wait")
        ? "Before a measured block, the run waits until the client is at rest. "
        : "";
    const note =
        details.reset_ns > 0 || phases
            ? `${waiting}Other is the start, the pre-run steps, any warm-up${turns}, saving and the teardown; Run has each phase.`
            : "This run did not time its resets: they are part of Other.";
    return card(title, note, ...stackedTimes(parts.filter((part) => part.ns > 0)));
}

/** What a reader must know before trusting the figures.
 * @param {number} run */
function runNotices(run) {
    const { status, rewind, full_resets, tests } = block("table", run);
    const counted = (
        /** @type {string} */ what,
        /** @type {(test: Test) => unknown} */ applies,
    ) => {
        const count = tests.filter(applies).length;
        return count > 0 && notice("warn", `${what} in ${showCounted(count, "test")}: see Tests.`);
    };
    const reason = textOf(setting(run, "termination_reason"));
    const profiled = Boolean(dig(rewind, "profiler"));
    return [
        status !== "completed" &&
            notice("bad", `The run's status is ${status}${reason && `: ${reason}`}.`),
        profiled && notice("warn", "The client ran under a profiler, which slows it."),
        Boolean(dig(rewind, "host_shared")) && notice("warn", "Another run shared the host."),
        full_resets > 0 &&
            notice("warn", `${showCounted(full_resets, "full reset")}: see Failures.`),
        counted("The caches were of another kind, or mixed,", (test) => hasOtherCaches(test, run)),
        counted("The client was not at rest", (test) => test.unrested),
        counted("Other work on the host slowed the client", (test) => test.disturbed),
        counted("The figure covers several blocks", (test) => test.blocks),
    ];
}

/** @param {number} run @param {Test[]} rated the slowest first */
function overviewTiles(run, rated) {
    const { rate, verdicts, tests, unlisted } = block("table", run);
    const total = tests.length + unlisted;
    const problems = Object.entries(verdicts)
        .filter(([verdict, count]) => verdict !== "ok" && count > 0)
        .map(([verdict, count]) => `${showCount(count)} ${verdict.replace("_", " ")}`)
        .join(", ");
    const samples = tests.reduce((sum, test) => sum + test.samples, 0);
    const sizes = rated.map(({ gas = 0 }) => gas);
    const [least, most] = [sizes.reduce((a, b) => Math.min(a, b), Infinity), largest(sizes)];
    const mixed =
        least < SAME_SIZE_SHARE * most &&
        `mixes sizes from ${showGas(least)} to ${showGas(most)} gas`;
    return el(
        "div",
        "tiles",
        tile("Slowest", showRate(rate?.min), "MGas/s", rated[0] && testLink(rated[0].name, run)),
        tile(
            "Median",
            showRate(rate?.median),
            "MGas/s",
            mixed || (rate && `the fastest: ${showRate(rate.max)}`),
        ),
        tile(
            "Tests ok",
            showCount(verdicts.ok),
            `of ${showCount(total)}`,
            problems || "no failures",
            problems && "bad",
        ),
        tile("Wall time", showTime(wallTime(run) || undefined), "", showCounted(samples, "sample")),
    );
}

/** Each workload is the list of its tests. Both stand with the slowest first.
 * @param {Test[]} rated the slowest first */
function slowestWorkloads(rated) {
    /** @type {Map<string | undefined, Test[]>} */
    const workloads = new Map();
    for (const test of rated) {
        if (!workloads.has(test.workload)) workloads.set(test.workload, []);
        workloads.get(test.workload)?.push(test);
    }
    return [...workloads.values()].slice(0, SLOWEST_SHOWN);
}

/** @param {number} run @param {Test[]} sizes the slowest first */
function workloadRow(run, sizes) {
    const [{ name, workload = name, rate = 0, interval }, ...others] = sizes;
    const row = { value: rate, text: showRate(rate), interval: endsOf(interval) };
    if (others.length === 0) return { ...row, label: testLink(name, run) };
    const href = viewAddress("tests", { "tests.search": workload });
    const count = el("span", "muted", ` ${sizes.length}\u00a0sizes`);
    const label = el("span", "", el("a", { href }, ...breakable(workload)), count);
    const marks = others.map(({ name, rate = 0 }) => {
        return { value: rate, title: `${name}: ${showRate(rate)} MGas/s` };
    });
    return { ...row, label, marks };
}

/** @param {number} run @param {Test[][]} workloads */
function slowestCard(run, workloads) {
    const figure = workloads.some(([test]) => test.interval)
        ? "Median MGas/s, with its 95% interval."
        : "MGas/s. A single sample gives no interval.";
    const sizes = workloads.some((tests) => tests.length > 1)
        ? " The bar is the slowest size, and the dots are the others."
        : "";
    const rows = workloads.map((tests) => workloadRow(run, tests));
    return card("Slowest workloads", figure + sizes, ranking(rows));
}

/** @param {number} run */
function firstFailuresCard(run) {
    const failed = block("table", run).tests.filter((test) => test.verdict !== "ok");
    const lines = failed.slice(0, FAILURES_SHOWN).map((test) => {
        const reason = el("div", "muted", folded(test.reason));
        return el("div", "", badge(test.verdict), " ", testLink(test.name, run), " ", reason);
    });
    const all = el("a", { class: "more", href: viewAddress("failures") }, "All failures");
    return failed.length > 0 && card("Failures", "These tests have no figure.", ...lines, all);
}

/** @param {number} run @returns {Child[]} */
function overviewView(run) {
    const { tests, rate } = block("table", run);
    const rated = tests.filter((test) => test.rate !== undefined);
    const rates = rated.map((test) => test.rate ?? 0);
    const note = "Tests by MGas/s, on a logarithmic scale.";
    const spread = rate && card("Distribution", note, ...histogram(rates, rate.min, rate.max));
    const slowest = slowestWorkloads(rated);
    const longNames = slowest.some(([test]) => test.name.length > LONG_NAME);
    return [
        runHeading(run),
        ...runNotices(run),
        overviewTiles(run, rated),
        spread &&
            el("div", longNames ? "pile roomy" : "columns", slowestCard(run, slowest), spread),
        wallTimeCard(run),
        firstFailuresCard(run),
    ];
}
