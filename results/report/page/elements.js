// The small pieces that views are made of. Text enters the page only as text nodes.

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} parent @param {Child[]} children */
function fill(parent, ...children) {
    const present = children.filter((child) => child !== undefined && child !== false);
    parent.replaceChildren(...present.map((c) => (typeof c === "string" ? visible(c) : c)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes a string is the class
 * @param {Child[]} children
 */
function el(tag, attributes, ...children) {
    const element = document.createElement(tag);
    const all = typeof attributes === "string" ? { class: attributes } : attributes;
    for (const [name, value] of Object.entries(all)) if (value) element.setAttribute(name, value);
    fill(element, ...children);
    return element;
}

/** @param {string} title @param {string} note @param {Child[]} children */
function card(title, note, ...children) {
    const heading = el("div", "", el("h2", "", title), el("p", "muted", note));
    return el("section", "card", heading, ...children);
}

/** @param {string} label @param {string} figure @param {string} unit @param {Child} note */
function tile(label, figure, unit, note, tone = "") {
    return el(
        "div",
        `tile ${tone}`,
        el("p", "muted", label),
        el("p", "figure", figure || "–", " ", el("small", "", figure && unit)),
        el("p", "muted", note),
    );
}

/** @param {string} tone @param {string} text */
function notice(tone, text) {
    return el("p", `notice ${tone}`, text);
}

/** @param {string} verdict */
function toneOf(verdict) {
    if (verdict === "ok" || verdict === "faster") return "good";
    if (verdict === "slower" || verdict.startsWith("fail")) return "bad";
    return verdict === "cached" ? "warn" : "plain";
}

/** @param {string} verdict */
function badge(verdict) {
    return el("span", `badge ${toneOf(verdict)}`, verdict.replace("_", " "));
}

/** Lets a long name wrap after its separators.
 * @param {string} name */
function breakable(name) {
    return name.split(/(?<=[/_])/).flatMap((part) => [part, el("wbr", "")]);
}

/** @param {string} name @param {number} run */
function testLink(name, run) {
    const href = viewAddress("history", { test: name, run: idOf(run) });
    return el("a", { class: "name", href }, ...breakable(name));
}

/** A text that takes one line until it is opened.
 * @param {string | undefined} text */
function folded(text = "") {
    const [first, ...rest] = text.split("\n");
    if (rest.length === 0 && first.length <= 50) return text;
    return el("details", "", el("summary", "", first), el("div", "lines", rest.join("\n")));
}

/** @param {[string, Child][]} rows */
function facts(rows) {
    return el(
        "dl",
        "",
        ...rows.flatMap(([key, value]) => [el("dt", "", ...breakable(key)), el("dd", "", value)]),
    );
}

/**
 * JSON as one row for each value, under its dotted path.
 * @param {unknown} value
 * @returns {[string, string][]}
 */
function flatten(value, path = "") {
    if (Array.isArray(value)) return [[path, value.map(textOf).join("\n")]];
    if (!value || typeof value !== "object")
        return value === undefined ? [] : [[path, textOf(value)]];
    return entriesOf(value).flatMap(([key, item]) => flatten(item, path ? `${path}.${key}` : key));
}

/** A card of named counters, unless there are none.
 * @param {string} title @param {string} note @param {unknown} counters */
function countersCard(title, note, counters) {
    const rows = entriesOf(counters);
    const list = facts(rows.map(([name, value]) => [name, showCounter(name, value)]));
    return rows.length > 0 && card(title, note, list);
}

/** @param {number} run */
function runHeading(run) {
    const table = block("table", run);
    const client = setting(run, "instance", "client_version") ?? setting(run, "instance", "client");
    const about = [
        client,
        setting(run, "system", "cpu_model"),
        showDate(setting(run, "timestamp")),
    ];
    const inPlace = setting(
        run,
        "instance",
        "checkpoint_restore_strategy_options",
        "restore_in_place",
    );
    /** @type {[string, unknown][]} */
    const chips = [
        ["strategy", table.strategy],
        ["caches", table.caches],
        ["restore_in_place", inPlace],
        ["status", table.status],
        ...entriesOf(setting(run, "metadata", "labels")),
    ];
    const shown = chips
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => el("span", "chip", el("span", "muted", key), " ", textOf(value)));
    return el(
        "div",
        "heading",
        el("h1", "", instanceOf(run)),
        el("p", "muted", about.map(textOf).filter(Boolean).join(" · ")),
        el("div", "chips", ...shown),
    );
}
