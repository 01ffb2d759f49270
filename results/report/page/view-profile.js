// Where two runs spend their time differently: the functions, and a differential flame graph.

/**
 * @typedef {object} Profile
 * @property {string[]} tests
 * @property {{name: string, a_ns: number, b_ns: number}[]} functions the surest large change first
 * @property {{name: string, depth: number, a_ns: number, b_ns: number}[]} frames each before its callees
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} a_ns
 * @property {number} b_ns
 * @property {number} own_change_ns the change of its time, less that of its callees
 * @property {Frame[]} callees
 * @property {Frame} [caller]
 */

const FLAME_ROW_PX = 18;
const FLAME_FUNCTIONS_SHOWN = 20;

/** @param {Profile["frames"]} frames @returns {Frame[]} the root, which holds the tests, is first */
function frameTree(frames) {
    /** @type {Frame} */
    const root = { name: "all", a_ns: 0, b_ns: 0, own_change_ns: 0, callees: [] };
    const path = [root];
    const all = [root];
    for (const { name, depth, a_ns, b_ns } of frames) {
        const caller = path[depth];
        const frame = { name, a_ns, b_ns, own_change_ns: b_ns - a_ns, callees: [], caller };
        caller.callees.push(frame);
        if (caller === root) {
            root.a_ns += a_ns;
            root.b_ns += b_ns;
        } else {
            caller.own_change_ns -= b_ns - a_ns;
        }
        path[depth + 1] = frame;
        all.push(frame);
    }
    return all;
}

/** @param {{a_ns: number, b_ns: number}} times */
function showTimeChange({ a_ns, b_ns }) {
    const change = `${b_ns < a_ns ? "−" : "+"}${showTime(Math.abs(b_ns - a_ns))}`;
    return `${showTime(a_ns)} in A, ${showTime(b_ns)} in B (${change})`;
}

/** @param {Profile} profile */
function flameGraph(profile) {
    const frames = frameTree(profile.frames);
    const strongest = frames.reduce((most, f) => Math.max(most, Math.abs(f.own_change_ns)), 1);
    const graph = el("div", "flame");
    const caption = el("p", "muted name flame-caption");
    const sides = [
        new Option("Widths: time in B", "b_ns"),
        new Option("Widths: time in A", "a_ns"),
    ];
    const side = el("select", { id: "flame-side", "aria-label": "Widths of the frames" }, ...sides);

    /** @param {Frame} frame @param {number} row @param {number} left @param {number} width */
    const box = (frame, row, left, width) => {
        const text = visible(`${frame.name}: ${showTimeChange(frame)}`);
        const tone = frame.own_change_ns > 0 ? "grew" : "shrank";
        const button = el("button", { type: "button", class: tone, title: text }, frame.name);
        const strength = Math.abs(frame.own_change_ns) / strongest;
        button.style.setProperty("--strength", `${Math.round(75 * strength)}%`);
        Object.assign(button.style, {
            top: `${row * FLAME_ROW_PX}px`,
            left: `${100 * left}%`,
            width: `${100 * width}%`,
        });
        for (const event of ["pointerenter", "focus"])
            button.addEventListener(event, () => fill(caption, text));
        button.addEventListener("click", () => draw(frame).focus({ preventScroll: true }));
        return button;
    };

    /** Shows `top` at full width below its callers, and returns its box.
     * @param {Frame} top */
    const draw = (top) => {
        const time = (/** @type {Frame} */ frame) =>
            side.value === "a_ns" ? frame.a_ns : frame.b_ns;
        const callers = [];
        for (let frame = top.caller; frame; frame = frame.caller) callers.unshift(frame);
        const boxes = callers.map((frame, row) => box(frame, row, 0, 1));
        let rows = 0;
        /** @param {Frame} frame @param {number} row @param {number} left */
        const place = (frame, row, left) => {
            boxes.push(box(frame, row, left, frame === top ? 1 : time(frame) / time(top)));
            rows = Math.max(rows, row + 1);
            let at = left;
            for (const callee of frame.callees.filter((c) => time(c) > time(top) / 1000)) {
                place(callee, row + 1, at);
                at += time(callee) / time(top);
            }
        };
        place(top, callers.length, 0);
        graph.style.height = `${rows * FLAME_ROW_PX}px`;
        graph.replaceChildren(...boxes);
        fill(caption, `${top.name}: ${showTimeChange(top)}`);
        return boxes[callers.length];
    };

    side.addEventListener("change", () => draw(frames[0]));
    draw(frames[0]);
    return [el("div", "controls", side), caption, graph];
}

/** @param {Pair} pair @returns {Child[]} */
function profileCards({ profile }) {
    if (!profile) return [];
    const functions = profile.functions.slice(0, FLAME_FUNCTIONS_SHOWN);
    const note = functions.length
        ? `The time in each function itself, over one execution of ${profile.tests.join(", ")}.`
        : "No function's share of the CPU time has clearly changed. A profile shows neither waiting nor a change within its noise.";
    const legend =
        "Each frame lies below its caller. A red one takes more time of its own in B, and a blue one less; pale colours may be noise. Click a frame to widen it.";
    return [
        card(
            "Functions whose own time changed",
            note,
            facts(functions.map((f) => [f.name, showTimeChange(f)])),
        ),
        card("Differential flame graph", legend, ...flameGraph(profile)),
    ];
}
