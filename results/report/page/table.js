// A table that can be searched, sorted and saved as CSV. Only one page of it is in the document.

const PAGE_ROWS = 100;
const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind CSS classes; `wide` hides it on a narrow screen
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => string | number | undefined} [key] to sort by; without any, it is left out
 */

/**
 * @template Row
 * @typedef {object} Listing
 * @property {string} id names its state in the address, and its CSV file
 * @property {string} [subject] names its CSV file in place of the run's id
 * @property {string} [noun] what a row is, if not a test
 * @property {Row[]} rows
 * @property {Column<Row>[]} columns
 * @property {Record<string, (row: Row) => string | number | undefined>} csv
 */

/**
 * Rows without a value come last in either direction.
 * @template Row
 * @param {Row[]} rows @param {Column<Row>["key"]} key @param {number} direction
 */
function sortedRows(rows, key, direction) {
    if (!key) return rows;
    return rows.toSorted((left, right) => {
        const [a, b] = [key(left), key(right)];
        if (a === undefined || b === undefined)
            return Number(a === undefined) - Number(b === undefined);
        if (typeof a === "number" && typeof b === "number") return direction * (a - b);
        return direction * naturalOrder.compare(String(a), String(b));
    });
}

/**
 * @template {{name: string, workload?: string, reason?: string}} Row
 * @param {Row[]} rows @param {string} query words, all of which must occur
 */
function matchingRows(rows, query) {
    const words = query.toLowerCase().split(/\s+/);
    return rows.filter((row) => {
        const text = `${row.name} ${row.workload ?? ""} ${row.reason ?? ""}`.toLowerCase();
        return words.every((word) => text.includes(word));
    });
}

/** @template Row @param {Listing<Row>} listing @param {Row[]} rows */
function saveCsv({ id, subject = idOf(currentRun()), csv }, rows) {
    const lines = rows.map((row) => Object.values(csv).map((value) => csvField(value(row))));
    const text = [Object.keys(csv), ...lines].map((line) => `${line.join(",")}\r\n`).join("");
    // Without the byte order mark, Excel would not read it as UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
    el("a", { href, download: `${subject}-${id}.csv` }).click();
    URL.revokeObjectURL(href);
}

/** @param {string} label @param {() => void} action */
function button(label, action) {
    const element = el("button", { type: "button" }, label);
    element.addEventListener("click", action);
    return element;
}

/** @template Row @param {Column<Row>[]} columns @param {Row} row */
function tableRow(columns, row) {
    return el("tr", "", ...columns.map((column) => el("td", column.kind, column.cell(row))));
}

/** @param {string} label @param {HTMLElement[]} headers @param {HTMLElement} body */
function tableFrame(label, headers, body) {
    const table = el(
        "table",
        { "aria-label": label },
        el("thead", "", el("tr", "", ...headers)),
        body,
    );
    return el("div", "scroll", table);
}

/** A table's headings stay in view as the page scrolls. One that is too wide for that scrolls in a
 * frame of its own. */
function fitTables() {
    for (const frame of document.querySelectorAll(".scroll")) {
        const width = frame.firstElementChild?.clientWidth ?? 0;
        frame.classList.toggle("framed", width > frame.clientWidth + 1);
    }
}

/** @template Row @param {string} label @param {Column<Row>[]} columns @param {Row[]} rows */
function plainTable(label, columns, rows) {
    const headers = columns.map((c) => el("th", { scope: "col", class: c.kind }, c.title));
    return tableFrame(
        label,
        headers,
        el("tbody", "", ...rows.map((row) => tableRow(columns, row))),
    );
}

/** @template {{name: string, verdict: string, reason?: string}} Row */
class ListingTable {
    /** @param {Listing<Row>} listing */
    constructor(listing) {
        const { rows } = listing;
        this.listing = listing;
        this.columns = listing.columns.filter(
            ({ key }) => !key || rows.some((r) => key(r) !== undefined),
        );
        this.sorted = rows;
        this.shown = rows;
        this.page = 0;

        const placeholder = "Search names and reasons  ( / )";
        this.search = el("input", { type: "search", "aria-label": "Search", placeholder });
        this.search.value = this.recall("search");
        this.search.addEventListener("input", () => this.filter());
        const verdicts = [...new Set(rows.map((row) => row.verdict))];
        const options = verdicts.map(
            (v) => new Option(v.replace("_", " "), v, false, v === this.recall("verdict")),
        );
        this.verdict = el(
            "select",
            { "aria-label": "Verdict" },
            new Option("Any verdict", ""),
            ...options,
        );
        this.verdict.addEventListener("change", () => this.filter());

        this.headers = this.columns.map(({ title, kind, key }) => {
            const content = key ? button(title, () => this.toggleSort(title)) : title;
            return el("th", { scope: "col", class: kind }, content);
        });
        this.body = el("tbody", "");
        this.status = el("span", { class: "muted", role: "status" });
        this.previous = button("Previous", () => this.turn(-1));
        this.next = button("Next", () => this.turn(1));
        const page = Math.floor(Number(this.recall("page"))) || 1;
        this.sort(this.recall("sort"), page - 1);
    }

    /** @param {string} label */
    element(label) {
        const save = button("Save CSV", () => saveCsv(this.listing, this.shown));
        return el(
            "section",
            "card",
            el("div", "controls", this.search, this.verdict, save),
            el("div", "controls", this.status, this.previous, this.next),
            tableFrame(label, this.headers, this.body),
        );
    }

    /** @param {string} key */
    recall(key) {
        return stateOf(`${this.listing.id}.${key}`) ?? "";
    }

    /** @param {string} key @param {string} value */
    remember(key, value) {
        amendAddress({ [`${this.listing.id}.${key}`]: value || null });
    }

    /** @param {string} title */
    toggleSort(title) {
        this.sort(this.recall("sort") === title ? `-${title}` : title);
    }

    /** @param {string} order a column's title, after a minus sign for descending */
    sort(order, page = 0) {
        const descending = order.startsWith("-");
        const chosen = this.columns.findIndex((c) => c.key && c.title === order.replace(/^-/, ""));
        this.headers.forEach((header, i) => {
            header.ariaSort = i !== chosen ? null : descending ? "descending" : "ascending";
        });
        this.sorted = sortedRows(this.listing.rows, this.columns[chosen]?.key, descending ? -1 : 1);
        this.remember("sort", order);
        this.filter(page);
    }

    filter(page = 0) {
        const verdict = this.verdict.value;
        this.remember("search", this.search.value);
        this.remember("verdict", verdict);
        const found = matchingRows(this.sorted, this.search.value);
        this.shown = found.filter((row) => !verdict || row.verdict === verdict);
        this.turn(page - this.page);
    }

    /** @param {number} pages */
    turn(pages) {
        const count = this.shown.length;
        const lastPage = Math.max(Math.ceil(count / PAGE_ROWS) - 1, 0);
        this.page = Math.min(Math.max(this.page + pages, 0), lastPage);
        this.remember("page", this.page ? String(this.page + 1) : "");
        const first = this.page * PAGE_ROWS;
        const rows = this.shown.slice(first, first + PAGE_ROWS);
        fill(this.body, ...rows.map((row) => tableRow(this.columns, row)));
        const range =
            lastPage > 0 ? `${showCount(first + 1)} to ${showCount(first + rows.length)} of ` : "";
        const { noun = "test", rows: all } = this.listing;
        const hidden = count < all.length ? `, out of ${showCount(all.length)}` : "";
        fill(
            this.status,
            count ? range + showCounted(count, noun) + hidden : `No ${noun} matches.`,
        );
        this.previous.hidden = this.next.hidden = lastPage === 0;
        // A button that is really disabled would drop the keyboard's focus.
        this.previous.ariaDisabled = String(this.page === 0);
        this.next.ariaDisabled = String(this.page === lastPage);
        if (this.body.isConnected) fitTables();
    }
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | undefined} key
 * @param {(value: number | undefined) => string} show
 * @returns {Column<Row>}
 */
function numberColumn(title, key, show, kind = "wide") {
    return { title, kind: `number ${kind}`, key, cell: (row) => show(key(row)) };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => StatedInterval | undefined} interval
 * @param {(value: number) => string} show
 * @returns {Column<Row>} which sorts by the interval's relative width
 */
function intervalColumn(title, interval, show, kind = "") {
    return {
        title,
        kind: `number muted ${kind}`,
        key: (row) =>
            interval(row) && (endsOf(interval(row))?.reduce((a, b) => b / a) ?? Number.MAX_VALUE),
        cell: (row) => showInterval(interval(row), show),
    };
}
