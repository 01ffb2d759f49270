// A against B. The ratios and verdicts are those of `rewind-bench compare`.

/** The pair that the address names, or -1 if the page lacks it. Without one it is the most related
 * pair that holds the run. The page opens on the newest run, so that one yields to any related pair.
 * @param {number} run */
function currentPair(run) {
    const { runs, pairs } = block("index");
    if (stateOf("a") !== null || stateOf("b") !== null) return pairOf(stateOf("a"), stateOf("b"));
    const holds = (/** @type {Index["pairs"][0]} */ pair) => pair.a === run || pair.b === run;
    const found = [
        pairs.findIndex((pair) => pair.related && holds(pair)),
        run === runs.length - 1 ? pairs.findIndex((pair) => pair.related) : -1,
        pairs.findIndex(holds),
    ];
    return found.find((i) => i >= 0) ?? 0;
}

/** The place of two runs' pair, or -1.
 * @param {string | null} a @param {string | null} b */
function pairOf(a, b) {
    return block("index").pairs.findIndex((pair) => idOf(pair.a) === a && idOf(pair.b) === b);
}

/** @param {number} pair */
function pairState(pair) {
    const { a, b } = block("index").pairs[pair];
    return { a: idOf(a), b: idOf(b) };
}

/** @param {number} chosen */
function pairSelect(chosen) {
    const options = block("index").pairs.map(({ a, b }) => {
        return new Option(visible(`A: ${runLabel(a)}  →  B: ${runLabel(b)}`));
    });
    const select = el("select", { id: "pair", "aria-label": "Pair of runs" }, ...options);
    select.selectedIndex = chosen;
    select.addEventListener("change", () => {
        location.hash = address(pairState(select.selectedIndex));
    });
    return el("div", "controls", select);
}

/** @returns {Child[]} */
function missingPairView() {
    const [a, b] = [stateOf("a"), stateOf("b")];
    const absent = [a, b].filter((id) => runWithId(id) < 0);
    const why = absent.length
        ? `This page does not have ${absent.join(" or ")}.`
        : `This page has both runs, but not their comparison; report --base ${a} makes one that does.`;
    return [
        el("h1", "", "This comparison is missing"),
        notice("bad", `The link compares ${b} against ${a}. ${why}`),
        block("index").pairs.length > 0 && pairSelect(-1),
    ];
}

/** Tests that got a verdict come first, then the other compared ones, each by the size of its change.
 * @param {Compared[]} tests */
function largestChangesFirst(tests) {
    const rank = (/** @type {Compared} */ test) =>
        test.ratio === undefined ? 2 : Number(test.verdict === "cannot tell");
    const size = (/** @type {Compared} */ { ratio = 1 }) => Math.abs(Math.log(ratio));
    return tests.toSorted((a, b) => rank(a) - rank(b) || size(b) - size(a));
}

/** @param {number} chosen */
function pairHeading(chosen) {
    const { runs, pairs } = block("index");
    const { a, b } = pairs[chosen];
    const possible = (runs.length * (runs.length - 1)) / 2;
    const limit = `This page holds ${pairs.length} of the ${possible} pairs of its runs. For others, use report --base, or compare.`;
    return el(
        "div",
        "heading",
        el("h1", "", `${instanceOf(b)} (B) against ${instanceOf(a)} (A)`),
        pairSelect(chosen),
        pairs.length < possible && el("p", "muted", limit),
    );
}

/** @param {Ratio} ratio */
function showIntervals({ interval, corrected }) {
    return interval
        ? `95% interval ${showInterval(interval, showRatio)}, corrected ${showInterval(corrected, showRatio)}`
        : "no interval";
}

/** @param {Pair} pair */
function pairTiles({ suite, tail, tests, paired }) {
    const count = (/** @type {string} */ verdict) =>
        tests.filter((t) => t.verdict === verdict).length;
    const basis = `${showCounted(suite.tests, tail ? "block" : "test")}, ${paired ? "" : "not "}interleaved`;
    const uncompared = tests.filter((test) => test.ratio === undefined).length;
    const others = `${showCount(count("cannot tell"))} cannot tell, ${showCount(uncompared)} not compared`;
    const broken = count("fails only in B");
    const href = address({ "compare.verdict": "fails only in B", "compare.search": null });
    const listed = broken > 0 && el("a", { class: "more", href }, "List them");
    return el(
        "div",
        "tiles",
        tile(
            tail ? "Mean latency in B" : "The suite in B",
            suite.verdict,
            "",
            basis,
            toneOf(suite.verdict),
        ),
        tile("B's time over A's", showRatio(suite.ratio), "×", showIntervals(suite)),
        // A chain's single blocks get no verdicts.
        tail
            ? tile(
                  `Slowest ${tail.percent}% of blocks in B`,
                  tail.verdict,
                  `${showRatio(tail.ratio)} ×`,
                  showIntervals(tail),
                  toneOf(tail.verdict),
              )
            : tile(
                  "Slower / faster",
                  `${showCount(count("slower"))} / ${showCount(count("faster"))}`,
                  "tests",
                  others,
              ),
        tile(
            "Fails only in B",
            showCount(broken),
            "",
            el(
                "span",
                "",
                listed,
                listed && " · ",
                `${showCount(count("fails only in A"))} only in A`,
            ),
            broken ? "bad" : "",
        ),
    );
}

/** @param {number} chosen */
function pairTable(chosen) {
    const { a, b } = block("index").pairs[chosen];
    const { tests } = block("pair", chosen);
    const reach = 1.25 * largest([1, ...tests.map(({ ratio = 1 }) => Math.max(ratio, 1 / ratio))]);
    const plot = (/** @type {Compared} */ test) => {
        if (test.ratio === undefined) return el("div", "muted", folded(test.reason));
        const track = dotPlot(
            test.ratio,
            endsOf(test.corrected),
            logScale(1 / reach, reach),
            toneOf(test.verdict),
        );
        track.prepend(el("span", "rule"));
        return track;
    };
    /** @type {Column<Compared>[]} */
    const columns = [
        nameColumn(b),
        numberColumn("A MGas/s", (t) => t.a_rate, showRate),
        numberColumn("B MGas/s", (t) => t.b_rate, showRate),
        numberColumn("Ratio", (t) => t.ratio, showRatio, "key"),
        intervalColumn("95% interval", (t) => t.interval, showRatio, "wide"),
        intervalColumn("Corrected", (t) => t.corrected, showRatio, "wide"),
        { title: "← faster · slower →", kind: "plot centred wide", cell: plot },
        verdictColumn(),
        remarkColumn((t) => (t.ratio === undefined ? undefined : t.reason)),
    ];
    return new ListingTable({
        id: "compare",
        subject: `${idOf(a)}-${idOf(b)}`,
        rows: largestChangesFirst(tests),
        columns,
        csv: {
            name: (t) => t.name,
            a_mgas_per_s: (t) => t.a_rate,
            b_mgas_per_s: (t) => t.b_rate,
            ratio: (t) => t.ratio,
            low: (t) => endsOf(t.interval)?.[0],
            high: (t) => endsOf(t.interval)?.[1],
            corrected_low: (t) => endsOf(t.corrected)?.[0],
            corrected_high: (t) => endsOf(t.corrected)?.[1],
            verdict: (t) => t.verdict,
            reason: (t) => t.reason,
        },
    });
}

/** @param {number} run @returns {Child[]} */
function compareView(run) {
    const chosen = currentPair(run);
    if (chosen < 0) return missingPairView();
    if (block("index").pairs.length === 0) {
        const advice =
            "A comparison needs two runs. Make the report from a results directory that holds both.";
        return [el("h1", "", "Compare"), notice("", advice)];
    }
    // A shared link must show the same pair when the report has been made again with more runs.
    amendAddress(pairState(chosen));
    const pair = block("pair", chosen);
    const legend =
        "The ratio is B's time over A's. Verdicts and whiskers use the corrected intervals, which hold with 95% for the suite and all tests at once.";
    return [
        pairHeading(chosen),
        pairTiles(pair),
        ...pair.warnings.map((text) => notice("warn", `Warning: ${text}.`)),
        ...pair.notes.map((text) => notice("", `Note: ${text}.`)),
        el("p", "muted", legend),
        pairTable(chosen).element("Comparison"),
        ...profileCards(pair),
    ];
}
