// Charts, made of plain elements so that they fit any width and keep their text's size.

/**
 * @param {HTMLElement} element
 * @param {Record<string, number>} fractions CSS lengths, as parts of the parent's
 */
function placed(element, fractions) {
    for (const [property, fraction] of Object.entries(fractions)) {
        element.style.setProperty(property, `${100 * clamped(fraction)}%`);
    }
    return element;
}

/** @param {number} fraction */
function clamped(fraction) {
    return Math.min(Math.max(fraction, 0), 1);
}

/** @param {number[]} values */
function largest(values) {
    return values.reduce((a, b) => Math.max(a, b), 0);
}

/** @param {Interval | undefined} interval @param {(value: number) => number} scale */
function whisker(interval, scale) {
    if (!interval) return undefined;
    const [left, right] = interval.map((end) => clamped(scale(end)));
    // An end that lies beyond the chart gets no cap.
    const open = `${scale(interval[0]) < 0 ? "open-low" : ""} ${scale(interval[1]) > 1 ? "open-high" : ""}`;
    return placed(el("span", `whisker ${open}`), { left, width: right - left });
}

/** A bar from zero, with its interval.
 * @param {number} value @param {number} top @param {Interval} [interval] */
function bar(value, top, interval) {
    const filled = placed(el("span", "fill"), { width: value / top });
    return el(
        "div",
        "track",
        filled,
        whisker(interval, (end) => end / top),
    );
}

/** @param {number} value @param {Interval | undefined} interval @param {(value: number) => number} scale */
function dotPlot(value, interval, scale, tone = "") {
    const dot = placed(el("span", "dot"), { left: scale(value) });
    return el("div", `track ${tone}`, whisker(interval, scale), dot);
}

/** @param {number} low @param {number} high */
function logScale(low, high) {
    return (/** @type {number} */ value) => Math.log(value / low) / Math.log(high / low);
}

/**
 * @typedef {object} Ranked
 * @property {Child} label
 * @property {number} value
 * @property {string} text
 * @property {Interval} [interval]
 * @property {{value: number, title: string}[]} [marks] further values, drawn as dots
 */

/** @param {Ranked[]} rows */
function ranking(rows) {
    const reach = (/** @type {Ranked} */ { value, interval, marks = [] }) =>
        Math.min(largest([interval?.[1] ?? value, ...marks.map((mark) => mark.value)]), 2 * value);
    const top = largest(rows.map(reach));
    const cells = rows.flatMap((row) => {
        const track = bar(row.value, top, row.interval);
        for (const { value, title } of row.marks ?? []) {
            const kind = `dot small ${value > top ? "beyond" : ""}`;
            track.append(placed(el("span", { class: kind, title }), { left: value / top }));
        }
        return [el("span", "name", row.label), track, el("span", "number", row.text)];
    });
    return el("div", "ranking", ...cells);
}

/** Round numbers within a range, few enough to label a logarithmic axis.
 * @param {number} low @param {number} high */
function logTicks(low, high) {
    const decades = Math.log10(high / low);
    if (decades < 1) return [0.1, 0.5, 0.9].map((at) => +(low * (high / low) ** at).toPrecision(3));
    const ticks = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power < high; power++) {
        for (const digit of decades > 3 ? [1] : [1, 2, 5]) ticks.push(Number(`${digit}e${power}`));
    }
    return ticks.filter((tick) => tick >= low && tick <= high);
}

/** @param {number[]} rates @param {number} min @param {number} max */
function histogram(rates, min, max) {
    const [low, high] = [min / 1.1, max * 1.1];
    const scale = logScale(low, high);
    const bins = Math.min(Math.max(Math.round(2 * Math.sqrt(rates.length)), 7), 24);
    /** @type {number[]} */
    const counts = new Array(bins).fill(0);
    for (const rate of rates) counts[Math.floor(scale(rate) * bins)]++;
    const top = largest(counts);
    const edge = (/** @type {number} */ bin) => low * (high / low) ** (bin / bins);
    const columns = counts.map((count, bin) => {
        const range = showInterval([edge(bin), edge(bin + 1)], showRate);
        const labelled = count > 0 && (top < 100 || count === top);
        const column = el("i", "", labelled && el("span", "", showCount(count)));
        const title = `${range} MGas/s: ${showCounted(count, "test")}`;
        return el(
            "div",
            { title },
            placed(column, { height: count && Math.max(count / top, 0.01) }),
        );
    });
    const label = `${showCounted(rates.length, "test")}, ${showRate(min)} to ${showRate(max)} MGas/s`;
    const ticks = logTicks(low, high).map((t) =>
        placed(el("span", "", `${t}`), { left: scale(t) }),
    );
    return [
        el("div", { class: "histogram", role: "img", "aria-label": label }, ...columns),
        el("div", { class: "axis", "aria-hidden": "true" }, ...ticks),
    ];
}

/** @param {{label: string, ns: number, tone: string}[]} parts */
function stackedTimes(parts) {
    const total = parts.reduce((sum, part) => sum + part.ns, 0);
    const slices = parts.map((part) => placed(el("span", part.tone), { width: part.ns / total }));
    const keys = parts.map((part) => {
        const share = el("span", "muted", `${((100 * part.ns) / total).toFixed(0)}%`);
        const time = el("b", "", showTime(part.ns));
        return el("span", "", el("span", `swatch ${part.tone}`), part.label, " ", time, " ", share);
    });
    return [el("div", "stack", ...slices), el("div", "legend", ...keys)];
}

/** @typedef {{value: number, title: string, interval?: Interval, tone?: string}} Point */

/**
 * A chart whose axis holds `low` and `high`, with the points from left to right.
 * @param {string} label @param {Point[]} points @param {Interval} range
 * @param {(value: number) => string} show
 */
function pointChart(label, points, [low, high], show) {
    const magnitude = 10 ** Math.floor(Math.log10((high - low) / 5));
    const step = magnitude * ([1, 2, 5].find((d) => 5 * d * magnitude >= high - low) ?? 10);
    const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
    const scale = (/** @type {number} */ value) => clamped((value / step - first) / (last - first));
    const chart = el("div", { class: "timeline", role: "img", "aria-label": label });
    for (let i = first; i <= last; i++) {
        const line = el("div", "gridline", el("span", "", i ? show(i * step) : "0"));
        chart.append(placed(line, { bottom: scale(i * step) }));
    }
    points.forEach(({ value, title, interval, tone = "" }, i) => {
        const left = (i + 0.5) / points.length;
        if (interval) {
            const [bottom, top] = interval.map(scale);
            chart.append(placed(el("span", "span"), { left, bottom, height: top - bottom }));
        }
        const kind = `dot ${tone} ${points.length > 150 ? "small" : ""}`;
        chart.append(placed(el("span", { class: kind, title }), { left, bottom: scale(value) }));
    });
    return { chart, scale };
}

/** Values from left to right, above zero.
 * @param {string} label @param {Point[]} points @param {(value: number) => string} show */
function timeline(label, points, show) {
    return pointChart(label, points, [0, largest(points.map((p) => p.value)) || 1], show).chart;
}

/**
 * MGas/s over runs. The axis covers only the values, so that a step of a few percent shows.
 * @param {(Point & {tick: string})[]} points
 * @param {{at: number, before: number, after: number, ratio: number}[]} steps from left to right
 */
function trendChart(points, steps) {
    const values = [...points.map((p) => p.value), ...steps.flatMap((s) => [s.before, s.after])];
    /** @type {Interval} */
    const range = [0.99 * values.reduce((a, b) => Math.min(a, b)), 1.01 * largest(values)];
    const label = `MGas/s in ${showCounted(points.length, "run")}, with ${showCounted(steps.length, "step")}`;
    const { chart, scale } = pointChart(label, points, range, (v) => `${+v.toPrecision(5)}`);
    const edges = [0, ...steps.map(({ at }) => at / points.length), 1];
    const levels = steps.length ? [steps[0].before, ...steps.map((step) => step.after)] : [];
    levels.forEach((level, i) => {
        const box = { left: edges[i], width: edges[i + 1] - edges[i], bottom: scale(level) };
        chart.prepend(placed(el("span", "level"), box));
    });
    steps.forEach(({ ratio }, i) => {
        const title = showChange(ratio);
        const text = edges[i + 1] - edges[i] > 0.08 && el("span", "", title);
        const mark = el("span", { class: `step ${ratio > 1 ? "bad" : "good"}`, title }, text);
        chart.prepend(placed(mark, { left: edges[i + 1] }));
    });
    const every = Math.ceil(points.length / 6);
    const ticks = points.map(({ tick }, i) => {
        const labelled = i % every === Math.floor(every / 2);
        return labelled && placed(el("span", "", tick), { left: (i + 0.5) / points.length });
    });
    chart.classList.add("trend");
    return [chart, el("div", { class: "axis indented", "aria-hidden": "true" }, ...ticks)];
}
