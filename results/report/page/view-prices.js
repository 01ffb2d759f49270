// The price of each workload's operation, and the lines from which it comes.

/** @typedef {{low: number, high: number}} Ends */

/**
 * @typedef {object} Cost
 * @property {number} [ns_per_op]
 * @property {Ends} [ns_per_op_interval]
 * @property {number} [loop_ns]
 * @property {string} [poor_fit]
 * @property {{slope_ns: number, overhead_ns: number}} [line]
 * @property {{count: number, time_ns: number}[]} [points] missing if the client lacks the workload
 */

/**
 * @typedef {object} Price
 * @property {string} name
 * @property {string} operation
 * @property {number} [ns_per_op]
 * @property {string} [slowest_client]
 * @property {number} [gas_now]
 * @property {number} [gas_at_anchor]
 * @property {string} [poor_fit]
 * @property {string[]} [includes]
 * @property {(Cost & {label: string})[]} clients
 */

/**
 * @typedef {object} Prices
 * @property {number} anchor_mgas_per_s
 * @property {(LabelledRun & {loop_workload?: string})[]} clients
 * @property {Price[]} workloads only those with a target operation, the lowest MGas/s first
 * @property {number} unpriced how many others there are
 */

const SVG = "http://www.w3.org/2000/svg";

/** @param {number | undefined} ns */
function showNanoseconds(ns) {
    return ns?.toFixed(Number(ns < 100) + Number(ns < 10)) ?? "";
}

/** @param {Cost} cost @returns {Interval | undefined} */
function costInterval({ ns_per_op_interval: ends }) {
    return ends && [ends.low, ends.high];
}

/** Round values from zero up to the first that reaches `highest`.
 * @param {number} highest */
function ticksUpTo(highest) {
    const magnitude = 10 ** Math.floor(Math.log10(highest / 4));
    const step = magnitude * ([1, 2, 5].find((digit) => 4 * digit * magnitude >= highest) ?? 10);
    return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, i) => i * step);
}

/** @param {Interval} heights at the left and the right edge, as parts of the chart's height */
function lineAcross([left, right]) {
    const picture = document.createElementNS(SVG, "svg");
    const line = picture.appendChild(document.createElementNS(SVG, "line"));
    const ends = { x1: 0, y1: 1 - left, x2: 1, y2: 1 - right };
    for (const [key, part] of Object.entries(ends)) line.setAttribute(key, `${100 * part}%`);
    return picture;
}

/** Time against the count of operations, with the fitted line.
 * @param {Cost} cost @param {string} label */
function fitChart({ points = [], line }, label) {
    const counts = ticksUpTo(largest(points.map((point) => point.count)));
    const times = ticksUpTo(largest(points.map((point) => point.time_ns)));
    const [width, height] = [largest(counts), largest(times)];
    const chart = el("div", { class: "timeline fit", role: "img", "aria-label": label });
    for (const time of times) {
        const gridline = el("div", "gridline", el("span", "", time ? showTime(time) : "0"));
        chart.append(placed(gridline, { bottom: time / height }));
    }
    if (line) {
        const { overhead_ns, slope_ns } = line;
        chart.append(lineAcross([overhead_ns / height, (overhead_ns + slope_ns * width) / height]));
    }
    for (const { count, time_ns } of points) {
        const title = `${showCounted(count, "operation")}: ${showTime(time_ns)}`;
        const dot = el("span", { class: "dot", title });
        chart.append(placed(dot, { left: count / width, bottom: time_ns / height }));
    }
    const ticks = counts.map((c) => placed(el("span", "", showGas(c)), { left: c / width }));
    return [chart, el("div", { class: "axis indented fit", "aria-hidden": "true" }, ...ticks)];
}

/** @param {Price} price @param {Cost & {label: string}} cost */
function fitCard(price, cost) {
    const title = `${price.name} on ${cost.label}`;
    if (!cost.points?.length) return card(title, "This client has no figure with opcode counts.");
    const { line, loop_ns, poor_fit } = cost;
    const note = [
        `Time against the count of ${price.operation}.`,
        line &&
            line.slope_ns > 0 &&
            `The line rises by ${showNanoseconds(line.slope_ns)} ns for each${loop_ns ? `, of which ${showNanoseconds(loop_ns)} ns count as the loop's` : ""}.`,
    ];
    return card(
        title,
        note.filter(Boolean).join(" "),
        ...fitChart(cost, `${title}: ${showCounted(cost.points.length, "point")}`),
        poor_fit && notice("warn", `Poor fit: ${poor_fit}.`),
    );
}

/** @param {Price} price */
function priceRemark({ poor_fit, includes, clients }) {
    const remarks = [
        poor_fit && `poor fit: ${poor_fit}`,
        includes && `includes ${includes.join(", ")}`,
        ...clients.map(({ label, points }) => !points && `not measured on ${label}`),
    ];
    return remarks.filter(Boolean).join("; ") || undefined;
}

/** @param {Prices} prices */
function priceTable({ clients, workloads, anchor_mgas_per_s }) {
    const rows = workloads.map((price) => ({
        ...price,
        verdict: price.poor_fit ? "poor fit" : "priced",
        reason: `${price.operation} ${priceRemark(price) ?? ""}`,
    }));
    const link = (/** @type {Price} */ { name }) =>
        el("a", { class: "name", href: address({ workload: name }) }, ...breakable(name));
    /** @type {Column<Price>[]} */
    const columns = [
        { title: "Workload", kind: "text", key: (p) => p.name, cell: link },
        { title: "Operation", kind: "wide", key: (p) => p.operation, cell: (p) => p.operation },
    ];
    /** @type {Listing<Price>["csv"]} */
    const csv = {
        workload: (p) => p.name,
        operation: (p) => p.operation,
        slowest_client: (p) => p.slowest_client,
        gas_now: (p) => p.gas_now,
        gas_at_anchor: (p) => p.gas_at_anchor,
        remark: priceRemark,
    };
    clients.forEach((client, i) => {
        const ns = (/** @type {Price} */ p) => p.clients[i].ns_per_op;
        const interval = (/** @type {Price} */ p) => costInterval(p.clients[i]);
        columns.push(
            numberColumn(`${markedLabel(client)} ns`, ns, showNanoseconds, ""),
            intervalColumn(`95% on ${client.label}`, interval, showNanoseconds, "wide"),
        );
        csv[`${client.label}_ns_per_op`] = ns;
        csv[`${client.label}_ns_per_op_low`] = (p) => interval(p)?.[0];
        csv[`${client.label}_ns_per_op_high`] = (p) => interval(p)?.[1];
    });
    const slowest = (/** @type {Price} */ p) => (clients.length > 1 ? p.slowest_client : undefined);
    columns.push(
        { title: "Slowest", kind: "wide", key: slowest, cell: slowest },
        numberColumn("Gas now", (p) => p.gas_now, showCount, ""),
        numberColumn(`At ${anchor_mgas_per_s} MGas/s`, (p) => p.gas_at_anchor, showCount, "key"),
        remarkColumn(priceRemark),
    );
    return new ListingTable({ id: "prices", noun: "workload", rows, columns, csv }).element(
        "Prices",
    );
}

/** @param {number} run @returns {Child[]} */
function pricesView(run) {
    const { prices } = clientsOf(run);
    const unpriced = `${showCounted(prices.unpriced, "workload")} without opcode counts or a single target operation.`;
    const heading = [
        ...clientsHeading("Prices", prices.clients),
        prices.unpriced > 0 && notice("plain", `Not priced: ${unpriced}`),
    ];
    if (prices.workloads.length === 0) return heading;
    const price = named(prices.workloads, stateOf("workload") ?? "") ?? prices.workloads[0];
    const withLoop = prices.clients.filter((client) => !client.loop_workload).map((c) => c.label);
    const why = "since no workload such as control/jumpdest shows what its opcodes take";
    return [
        ...heading,
        withLoop.length > 0 &&
            notice("warn", `The times on ${withLoop.join(", ")} include the loop, ${why}.`),
        el("div", "columns", ...price.clients.map((cost) => fitCard(price, cost))),
        priceTable(prices),
    ];
}
