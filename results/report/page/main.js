// The frame: it shows the view that the address names, so that Back and bookmarks work.

const VIEWS = [
    { id: "overview", title: "Overview", build: overviewView },
    { id: "tests", title: "Tests", build: testsView },
    { id: "compare", title: "Compare", build: compareView },
    { id: "clients", title: "Clients", build: clientsView },
    { id: "prices", title: "Prices", build: pricesView },
    { id: "history", title: "History", build: historyView },
    { id: "failures", title: "Failures", build: failuresView },
    { id: "run", title: "Run", build: runView },
];

function runSelect() {
    return /** @type {HTMLSelectElement} */ (byId("run"));
}

/** @returns {Child[]} */
function missingRunView() {
    const { runs, left_out } = block("index");
    const older = left_out > 0 ? " If it is an older one, report --runs takes in more." : "";
    const newest = address({ run: idOf(runs.length - 1), a: null, b: null });
    return [
        el("h1", "", "This run is missing"),
        notice(
            "bad",
            `The link names the run ${stateOf("run")}, which is not in this page.${older}`,
        ),
        el("p", "", el("a", { class: "more", href: newest }, "Go to the newest run")),
    ];
}

/** Notes where the reader is, so that Back returns there.
 * @param {MouseEvent} event */
function notePlace({ target }) {
    const link = target instanceof Element && target.closest("a");
    if (!link) return;
    const index = [...byId("main").querySelectorAll("a")].indexOf(link);
    history.replaceState({ link: index, top: scrollY }, "");
}

/** @param {{link: number, top: number}} place */
function returnTo(place) {
    const link = byId("main").querySelectorAll("a")[place.link];
    scrollTo(0, place.top);
    link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: "nearest" });
}

function render() {
    const run = currentRun();
    const view = VIEWS.find(({ id }) => id === stateOf("view")) ?? VIEWS[0];
    const main = byId("main");
    const focused = document.activeElement;
    const focusWasInside = focused !== main && main.contains(focused);
    document.title = `${view.title} · ${run < 0 ? "missing run" : visible(instanceOf(run))} · rewind`;
    runSelect().selectedIndex = run < 0 ? -1 : block("index").runs.length - 1 - run;
    fill(main, ...(run < 0 ? missingRunView() : view.build(run)));
    fitTables();
    VIEWS.forEach(({ id }, i) => {
        const link = byId("views").children[i];
        link.setAttribute("href", viewAddress(id));
        link.ariaCurrent = id === view.id ? "page" : null;
    });
    if (focusWasInside)
        (document.getElementById(focused?.id ?? "") ?? main).focus({ preventScroll: true });
    if (history.state) returnTo(history.state);
    else scrollTo(0, 0);
}

function setUpRuns() {
    const { runs, left_out, damaged } = block("index");
    const select = runSelect();
    fill(select, ...runs.map(({ id }, run) => new Option(visible(runLabel(run)), id)).reverse());
    select.addEventListener("change", () => {
        location.hash = address({ run: select.value, a: null, b: null });
    });
    fill(
        byId("footer"),
        left_out > 0 &&
            el(
                "p",
                "",
                `Left out: ${showCounted(left_out, "older run")}. report --runs takes in more.`,
            ),
        ...damaged.map((why) => el("p", "", `A run could not be read: ${why}`)),
    );
}

/** Stores a theme if one is given, and returns the stored one. A browser may refuse both.
 * @param {string} [theme] */
function keptTheme(theme) {
    try {
        if (theme) localStorage.setItem("rewind-theme", theme);
        return localStorage.getItem("rewind-theme");
    } catch {
        return theme;
    }
}

function setUpTheme() {
    const toggle = byId("theme");
    const apply = (/** @type {string | null | undefined} */ theme) => {
        const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
        toggle.ariaPressed = String(theme ? theme === "dark" : systemIsDark);
        if (theme) document.documentElement.dataset.theme = theme;
    };
    apply(keptTheme());
    toggle.addEventListener("click", () =>
        apply(keptTheme(toggle.ariaPressed === "true" ? "light" : "dark")),
    );
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
    const search = document.querySelector("input");
    if (event.key !== "/" || event.ctrlKey || event.metaKey || !search || event.target === search)
        return;
    event.preventDefault();
    search.select();
    search.focus();
}

addEventListener("DOMContentLoaded", () => {
    fill(byId("views"), ...VIEWS.map(({ title }) => el("a", "", title)));
    setUpRuns();
    setUpTheme();
    addEventListener("keydown", focusSearch);
    addEventListener("click", notePlace);
    addEventListener("resize", fitTables);
    addEventListener("hashchange", render);
    render();
});
