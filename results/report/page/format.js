// Figures as text. A missing one is an empty string.

const wholeNumbers = new Intl.NumberFormat("en-US");

/** @param {number | undefined} value */
function showCount(value) {
    return value === undefined ? "" : wholeNumbers.format(value);
}

/** @param {number} count @param {string} noun */
function showCounted(count, noun) {
    return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number | undefined} value */
function showRate(value) {
    return value?.toFixed(2) ?? "";
}

/** @param {number | undefined} value */
function showRatio(value) {
    return value?.toFixed(3) ?? "";
}

/** @param {number} ratio the time after a change over the time before it */
function showChange(ratio) {
    const percent = 100 * (Math.max(ratio, 1 / ratio) - 1);
    return `${percent.toFixed(1)}% ${ratio > 1 ? "slower" : "faster"}`;
}

/** @param {StatedInterval | undefined} interval @param {(value: number) => string} show */
function showInterval(interval, show) {
    return typeof interval === "object"
        ? interval.map((end) => show(end)).join(" – ")
        : (interval ?? "");
}

/** @param {number | undefined} value @param {number} step @param {string[]} units */
function showScaled(value, step, units) {
    if (value === undefined) return "";
    let unit = 0;
    for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
    const digits = unit === 0 || Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3);
    return digits + units[unit];
}

/** @param {number | undefined} ns */
function showTime(ns) {
    if (ns === undefined || ns < 120e9) return showScaled(ns, 1000, [" ns", " µs", " ms", " s"]);
    const seconds = Math.round(ns / 1e9);
    const minutes = Math.floor(seconds / 60);
    if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
    return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number | undefined} bytes */
function showBytes(bytes) {
    return showScaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
}

/** @param {number | undefined} gas */
function showGas(gas) {
    return showScaled(gas, 1000, ["", "k", "M", "G"]);
}

/** @param {unknown} seconds */
function showDate(seconds) {
    const date = new Date(numberOr0(seconds) * 1000);
    return date.getTime() > 0 ? `${date.toISOString().slice(0, 16).replace("T", " ")} UTC` : "";
}

/** A counter, in the unit that its name ends in.
 * @param {string} name @param {unknown} value */
function showCounter(name, value) {
    if (typeof value !== "number") return textOf(value);
    if (name.endsWith("_bytes")) return showBytes(value);
    if (name.endsWith("_ns")) return showTime(value);
    return name.endsWith("_usec") ? showTime(value * 1000) : showCount(value);
}

/** Spells out the characters that would hide, or turn the text around them.
 * @param {string} text */
function visible(text) {
    return text.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
        return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    });
}

/** One CSV field. What a spreadsheet would take for a formula gets an apostrophe before it.
 * @param {string | number | undefined} value */
function csvField(value) {
    if (typeof value !== "string") return String(value ?? "");
    const guard = /^([\t\r\n]|\s*[=+\-@])/.test(value) ? "'" : "";
    return `"${guard}${value.replaceAll('"', '""')}"`;
}
