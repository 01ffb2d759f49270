// The clients side by side: the newest run of each instance that ran the chosen run's suite.

/** @typedef {{label: string, run_id: string, differences: string[]}} LabelledRun */
/** @typedef {{verdict?: string, mgas_per_s?: number, rank?: number, gap?: number}} Place */
/** @typedef {{name: string, remark?: string, runs: Place[]}} RankedTest */

/**
 * @typedef {object} Clients
 * @property {{runs: (LabelledRun & Place)[], common_tests: number, tests: RankedTest[]}} [ranking]
 * @property {Prices} prices
 */

/** @param {number} run */
function clientsOf(run) {
    return block("clients", block("suites").first_runs[run]);
}

/** @param {LabelledRun} run */
function markedLabel({ label, differences }) {
    return differences.length > 0 ? `${label}*` : label;
}

/** @param {string} title @param {LabelledRun[]} runs @returns {Child[]} */
function clientsHeading(title, runs) {
    const chips = runs.map((run) =>
        el("span", "chip", markedLabel(run), " ", el("span", "muted", run.run_id)),
    );
    return [
        el(
            "div",
            "heading",
            el("h1", "", title),
            el("p", "muted", "The newest run of each instance on this suite."),
            el("div", "chips", ...chips),
        ),
        ...runs.flatMap((run) => run.differences.map((d) => notice("warn", `* Not alike: ${d}.`))),
    ];
}

/** @param {Place} place */
function placeCell({ verdict, mgas_per_s, rank, gap }) {
    if (rank === undefined) return verdict && verdict !== "ok" ? badge(verdict) : "";
    const standing = el("span", "standing muted", `#${rank} ×${gap?.toFixed(2)}`);
    return el("span", rank === 1 ? "fastest" : "", showRate(mgas_per_s), " ", standing);
}

/** @param {(LabelledRun & Place)[]} runs @param {number} common */
function suiteRankCard(runs, common) {
    const title = "The whole suite";
    if (common === 0) return card(title, "No test has a figure in every run.");
    const rows = runs
        .map((run) => ({
            label: `#${run.rank} ${markedLabel(run)}`,
            value: run.mgas_per_s ?? 0,
            text: `${showRate(run.mgas_per_s)} ×${run.gap?.toFixed(2)}`,
        }))
        .sort((a, b) => b.value - a.value);
    const note = `MGas/s, as the geometric mean of ${showCounted(common, "common test")}. The gap is the time as a multiple of the fastest's.`;
    return card(title, note, ranking(rows));
}

/** @param {number} run @returns {Child[]} */
function clientsView(run) {
    const ranked = clientsOf(run).ranking;
    if (!ranked) {
        const text = "Only one instance in this page ran this suite, so there is nothing to rank.";
        return [runHeading(run), notice("plain", text)];
    }
    const rows = ranked.tests.map((test) => ({
        ...test,
        verdict: test.runs.find((p) => p.verdict && p.verdict !== "ok")?.verdict ?? "ok",
    }));
    /** @type {Column<(typeof rows)[0]>[]} */
    const columns = [nameColumn(run)];
    /** @type {Listing<(typeof rows)[0]>["csv"]} */
    const csv = { name: (t) => t.name, remark: (t) => t.remark };
    ranked.runs.forEach((client, i) => {
        columns.push({
            title: markedLabel(client),
            kind: "number",
            key: (t) => t.runs[i].mgas_per_s ?? (t.runs[i].verdict ? 0 : undefined),
            cell: (t) => placeCell(t.runs[i]),
        });
        for (const key of /** @type {const} */ (["mgas_per_s", "rank", "gap", "verdict"])) {
            csv[`${client.label}_${key}`] = (t) => t.runs[i][key];
        }
    });
    columns.push(remarkColumn((t) => t.remark));
    return [
        ...clientsHeading("Clients", ranked.runs),
        suiteRankCard(ranked.runs, ranked.common_tests),
        new ListingTable({ id: "clients", rows, columns, csv }).element("MGas/s, rank and gap"),
    ];
}
